#include "concerns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace ligeia {
namespace {

using Json = nlohmann::ordered_json;

constexpr double kMaxDivergent = 0.01;
constexpr double kLeastBfmi = 0.3;
constexpr double kMaxShareAtCut = 0.25;
/// Beyond the first, Monte Carlo noise distorts a posterior; beyond the second, it rules it.
constexpr double kHighVariance = 1;
constexpr double kHopelessVariance = 4;
constexpr double kMaxOutsideInjections = 0.05;
/// H0 reaches an end of its prior if its 90% interval comes within this share of its own width.
constexpr double kNearEnd = 0.03;

/// NaN if the summary has none.
double number_at(const Json& summary, const std::string& place) {
  const Json::json_pointer pointer(place);
  return summary.contains(pointer) && summary[pointer].is_number() ? summary[pointer].get<double>()
                                                                   : std::nan("");
}

const char* unconverged(const Json& summary) {
  if (summary.contains("combined"))
    return "TOO FEW DRAWS: do not use these numbers. Run again with a higher sampler.min_ess.";
  if (summary.contains("merged"))
    return "NOT CONVERGED: do not use these numbers. The runs disagree, or are too short.";
  return "NOT CONVERGED: do not use these numbers. Raise the sampler's cap or its live points.";
}

}  // namespace

std::vector<Concern> find_concerns(const Json& summary) {
  const auto number = [&](const std::string& place) { return number_at(summary, place); };
  std::vector<Concern> all;
  const auto add = [&](bool holds, std::string text, bool grave = false) {
    if (holds) all.push_back({grave, std::move(text)});
  };
  add(summary.at("converged") != true, unconverged(summary), true);
  const double variance = number("/variance/mean");
  add(variance > kHighVariance,
      fmt::format("The variance of ln L is {:.2g} on average: supply more samples or injections.",
                  variance),
      variance > kHopelessVariance);
  add(number("/variance/share_at_cut") > kMaxShareAtCut,
      "Over a quarter of the draws press against a cut: more samples or injections may move them.");
  add(number("/sampler/divergences") >
          kMaxDivergent * number("/sampler/chains") * number("/sampler/transitions"),
      "Over 1% of transitions diverged: compare a run with sampler.target_acceptance 0.98.");
  const Json energies = summary.value(Json::json_pointer("/sampler/e_bfmi"), Json::array());
  add(std::ranges::any_of(energies,
                          [](const Json& one) { return one.is_number() && one < kLeastBfmi; }),
      "E-BFMI is under 0.3: the tails may be poorly explored.");
  const double faults = number("/evaluations/not_a_number");
  add(faults > 0, fmt::format("The model gave NaN at {:.0f} points, which were rejected.", faults));
  add(number("/outside_injections/lighter") + number("/outside_injections/heavier") >
          kMaxOutsideInjections,
      "Over 5% of the population lies beyond the injections' masses, so R0 is extrapolated.");
  const double low = number("/parameters/H0/interval_90/0");
  const double high = number("/parameters/H0/interval_90/1");
  for (const char* kind : {"", "/uniform", "/log_uniform", "/range"}) {
    const std::string range = fmt::format("/config/priors/H0{}/", kind);
    add(std::min(low - number(range + "0"), number(range + "1") - high) < kNearEnd * (high - low),
        "H0 reaches an end of its prior, so its interval depends on that range.");
  }
  return all;
}

}  // namespace ligeia
