#include "report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "concerns.hpp"
#include "ligeia/samplers/diagnostics.hpp"

namespace ligeia {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kBins = 16;
constexpr double kBarLength = 50;

std::string format_parameters(const Json& parameters) {
  constexpr const char* kRow = "{:<14}{:>10}{:>22}{:>22}{:>8}{:>8}\n";
  std::string table = fmt::format(kRow, "", "median", "68%", "90%", "ESS", "R-hat");
  const auto range = [](const Json& ends) {
    return fmt::format("{:.4g}", fmt::join(ends.get<std::vector<double>>(), " to "));
  };
  for (const auto& [name, row] : parameters.items()) {
    const double ess = std::min(row["ess_bulk"].get<double>(), row["ess_tail"].get<double>());
    const auto r_hat = row["r_hat"].get<double>();
    table += fmt::format(kRow, name, fmt::format("{:.4g}", row["median"].get<double>()),
                         range(row["interval_68"]), range(row["interval_90"]),
                         fmt::format("{:.0f}", ess),
                         std::isnan(r_hat) ? "-" : fmt::format("{:.3f}", r_hat));
  }
  if (parameters.contains("H0")) {
    table +=
        fmt::format("\nH0 has its mode at {:.4g}; its shortest 68% interval is {}.\n",
                    parameters["H0"]["mode"].get<double>(), range(parameters["H0"]["shortest_68"]));
  }
  return table;
}

/// The lines that only some samplers have.
std::string format_sampler(const Json& sampler) {
  const auto number = [&](const char* key) { return sampler[key].get<double>(); };
  if (sampler.contains("pareto_k")) {
    return fmt::format(
        "Weights    ESS {:.0f} from {:.0f} proposals, Pareto k {:.2f}, {:.1f}% truncated\n",
        number("weighted_ess"), number("posterior_proposals"), number("pareto_k"),
        100 * number("truncated_share"));
  }
  if (sampler.contains("insertion_p_value")) {
    return fmt::format(
        "Insertion  p = {:.2g} overall, {:.2g} rolling; under 0.05, compare another seed\n",
        number("insertion_p_value"), number("insertion_p_value_rolling"));
  }
  if (!sampler.contains("e_bfmi")) return {};
  const double least_bfmi = std::ranges::min(sampler["e_bfmi"].get<std::vector<double>>());
  return fmt::format(
      "Chains     {:.0f} divergences, least E-BFMI {:.2f}; {:.0f}% of transitions jumped, {:.0f}% "
      "beyond a cut\n",
      number("divergences"), least_bfmi, 100 * number("jumped_share"),
      100 * number("discarded_share"));
}

std::string format_origin(const Json& summary) {
  if (summary.contains("merged")) {
    return fmt::format("Merged     {} runs, with a greatest R-hat of {:.3f}\n",
                       summary["merged"]["seeds"].size(), summary["merged"]["r_hat"].get<double>());
  }
  if (!summary.contains("reweighted")) return {};
  const Json& weights = summary["reweighted"];
  return fmt::format(
      "Weights    ESS {:.0f}, Pareto k {:.2f}; {:.1f}% of the posterior had no draws\n",
      weights["ess"].get<double>(), weights["pareto_k"].get<double>(),
      100 * weights["share_beyond"].get<double>());
}

std::string format_diagnostics(const Json& summary) {
  const auto number = [&](const char* place) {
    return summary[Json::json_pointer(place)].get<double>();
  };
  std::string text = format_origin(summary);
  if (summary.contains("log_evidence")) {
    text += fmt::format(
        "Evidence   ln Z = {:.3f} +- {:.3f}; F = {:.3g} +- {:.1g} of the prior is stable\n",
        number("/log_evidence"), number("/log_evidence_error"), number("/stable_fraction"),
        number("/stable_fraction_error"));
  }
  std::vector<std::string> events;
  for (const Json& entry : summary["variance"]["largest_events"]) {
    events.push_back(
        fmt::format("{:?} {:.2g}", entry["event"].get<std::string>(), entry["mean"].get<double>()));
  }
  events.resize(std::min<std::size_t>(events.size(), 3));
  text += fmt::format(
      "Sampler    {:.0f} x {:.0f} draws from {:.0f} values and {:.0f} gradients, {:.0f} s\n{}"
      "Cut        {:.0f}% of draws within 10% of it\n"
      "Variance   {:.2g} on average, {:.2g} from the injections; most from events:\n"
      "           {}\n"
      "Audit      ln L differs from the direct path's with a spread of {:.2g}\n",
      number("/sampler/chains"), number("/sampler/draws"), number("/evaluations/value"),
      number("/evaluations/gradient"), number("/seconds"), format_sampler(summary["sampler"]),
      100 * number("/variance/share_at_cut"), number("/variance/mean"),
      number("/variance/mean_from_injections"), fmt::join(events, ", "),
      summary["audits"].back()["spread"].get<double>());
  if (summary.contains("R0")) {
    text +=
        fmt::format("Rate       R0 = {:.3g} ({:.3g} to {:.3g}) per Gpc^3 and year\n",
                    number("/R0/median"), number("/R0/interval_68/0"), number("/R0/interval_68/1"));
  }
  if (summary.contains("outside_injections")) {
    text += fmt::format(
        "Injections span {:.3g} to {:.3g} Msun; {:.2g}% of the population is lighter, {:.2g}% "
        "heavier\n",
        number("/outside_injections/mass_range/0"), number("/outside_injections/mass_range/1"),
        100 * number("/outside_injections/lighter"), 100 * number("/outside_injections/heavier"));
  }
  return text;
}

/// The gravest comes last, where it is seen.
std::string format_concerns(const Json& summary) {
  std::string text;
  for (const Concern& concern : find_concerns(summary)) text.insert(0, concern.text + "\n");
  return text;
}

}  // namespace

std::string format_summary(const Json& summary) {
  return format_parameters(summary["parameters"]) + "\n" + format_diagnostics(summary) +
         format_concerns(summary) + (summary["converged"].get<bool>() ? "Converged.\n" : "");
}

std::string format_combination(const Json& summary) {
  const Json& combined = summary["combined"];
  return format_parameters(summary["parameters"]) +
         fmt::format(
             "The outside posterior spans H0 = {:.4g} to {:.4g}, and leaves {:.0f}% of the "
             "ESS.\n{}",
             combined["range"][0].get<double>(), combined["range"][1].get<double>(),
             100 * combined["kept_share_of_ess"].get<double>(), format_concerns(summary));
}

std::string format_histogram(const std::string& title, const Eigen::MatrixXd& draws) {
  const double low = quantile(draws, 0.005);
  const double width = (quantile(draws, 0.995) - low) / kBins;
  if (!(width > 0)) return {};
  const Eigen::ArrayXXd bins = ((draws.array() - low) / width).floor();
  Eigen::ArrayXd counts(kBins);
  for (int bin = 0; bin < kBins; ++bin) counts[bin] = static_cast<double>((bins == bin).count());
  const int decimals = std::max(0, 1 - static_cast<int>(std::floor(std::log10(width))));
  std::string text = title + "\n";
  for (int bin = 0; bin < kBins; ++bin) {
    const std::string bar(std::lround(kBarLength * counts[bin] / counts.maxCoeff()), '#');
    text += fmt::format("{:>9.{}f} |{}\n", low + (bin + 0.5) * width, decimals, bar);
  }
  return text + "\n";
}

}  // namespace ligeia
