#include "check_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>

namespace ligeia {
namespace {

using Json = nlohmann::ordered_json;

constexpr double kOutlierSurprise = 3;
/// In widths. One of N like events moves a mean by about 1 / sqrt(N), but a sound catalogue's
/// heaviest, which sets an edge, by half a width.
constexpr double kLeastOutlierShift = 1;
constexpr double kOutlierSigmas = 5;
constexpr double kMaxCutShift = 0.25;
constexpr double kMaxShortfall = 4;
/// Posterior predictive p-values avoid the ends, so this is rarer than it looks.
constexpr double kLeastP = 0.05;
constexpr std::size_t kListedEvents = 8;

std::string spaced(const std::string& key) { return boost::replace_all_copy(key, "_", " "); }

double size_of_shift(const Json& entry) { return std::abs(entry.value("shift", HUGE_VAL)); }

/// The least that it can be, at two errors.
double sure_shift(const Json& entry) {
  return size_of_shift(entry) - 2 * entry.value("shift_error", 0.0);
}

std::string format_shift(const Json& entry) {
  if (!entry.contains("shift"))
    return fmt::format("failed: {}", entry["reason"].get<std::string>());
  return fmt::format("{:+6.2f} +- {:.2f}  {:10}", entry["shift"].get<double>(),
                     entry["shift_error"].get<double>(), entry["method"].get<std::string>());
}

}  // namespace

Json find_flags(const Json& check) {
  Json flags = Json::array();
  const auto add = [&](const char* kind, const std::string& text) {
    flags.push_back({{"kind", kind}, {"text", text}});
  };
  const std::string parameter = check["parameter"];
  const double greatest_shift =
      std::max(kLeastOutlierShift, kOutlierSigmas / std::sqrt(check["events"].size()));
  for (const Json& event : check["events"]) {
    const std::string name = event["event"];
    if (!event.contains("shift")) {
      add("failed", fmt::format("No posterior was found without {:?}.", name));
    } else if (event["surprise"] > kOutlierSurprise && event["counterpart"] == false) {
      add("outlier", fmt::format("{:?} does not fit the population of the others; without it, {} "
                                 "moves by {:+.2f} widths.",
                                 name, parameter, event["shift"].get<double>()));
    } else if (sure_shift(event) > greatest_shift && event["counterpart"] == false) {
      add("outlier", fmt::format("{:?} alone moves {} by {:.2f} widths.", name, parameter,
                                 size_of_shift(event)));
    }
  }
  for (const Json& cut : check["cuts"]) {
    const std::string rule = cut["rule"];
    if (!cut.contains("shift")) {
      add("failed", fmt::format("No posterior was found with the cut {}.", rule));
    } else if (sure_shift(cut) > kMaxCutShift) {
      add("cut", fmt::format("With the cut {}, {} moves by {:+.2f} widths.", rule, parameter,
                             cut["shift"].get<double>()));
    }
  }
  for (const auto& [kind, sum] : check["sums"].items()) {
    if (sum["advised"].get<double>() <= kMaxShortfall * sum["count"].get<double>()) continue;
    add(kind.c_str(), fmt::format("There are too few {}: {}, where about {:.2g} are needed.",
                                  spaced(kind), sum["count"].dump(), sum["advised"].get<double>()));
  }
  for (const auto& [quantity, p] : check["predictive"].items()) {
    if (p >= kLeastP) continue;
    add("model", fmt::format("The model does not predict the detections' {} (p = {:.3f}).",
                             spaced(quantity), p.get<double>()));
  }
  return flags;
}

std::string format_check(const Json& check) {
  std::string text = fmt::format(
      "{} has a mean of {:.4g} and a width (standard deviation) of {:.3g}. Shifts are in widths.\n",
      check["parameter"].get<std::string>(), check["mean"].get<double>(),
      check["width"].get<double>());
  std::vector<Json> events(check["events"].begin(), check["events"].end());
  std::ranges::stable_sort(events, std::greater(), size_of_shift);
  events.resize(std::min(events.size(), kListedEvents));
  text += fmt::format("\n{:26}{:>14}{:>22}\n", "Without the event", "shift", "surprise");
  for (const Json& event : events) {
    text += fmt::format("{:26?}{}{:10.2f}\n", event["event"].get<std::string>(),
                        format_shift(event), event["surprise"].get<double>());
  }
  text += "\nWith the cut\n";
  for (const Json& cut : check["cuts"])
    text += fmt::format("{:26}{}\n", cut["rule"].get<std::string>(), format_shift(cut));
  text += fmt::format("\n{:16}{:>10}{:>10}{:>10}  Would more help?\n", "Monte Carlo sums", "count",
                      "scatter", "variance");
  for (const auto& [kind, sum] : check["sums"].items()) {
    text += fmt::format("{:16}{:>10}{:10.2f}{:10.2f}  {}\n", spaced(kind), sum["count"].dump(),
                        sum["scatter"].get<double>(), sum["variance"].get<double>(),
                        sum["advised"] > sum["count"]
                            ? fmt::format("yes, up to about {:.2g}", sum["advised"].get<double>())
                            : "no");
  }
  text += "\nPosterior predictive p-values\n";
  for (const auto& [quantity, p] : check["predictive"].items())
    text += fmt::format("{:16}{:10.3f}\n", spaced(quantity), p.get<double>());
  text += "\n";
  for (const Json& flag : check["flags"]) text += flag["text"].get<std::string>() + "\n";
  return text + (check["flags"].empty() ? "Every check passes.\n" : "");
}

}  // namespace ligeia
