#include <fmt/format.h>

#include <cmath>

#include "report.hpp"

namespace ligeia {
namespace {

using Json = nlohmann::ordered_json;

double number(const Json& value) { return value.is_number() ? value.get<double>() : NAN; }

std::string measured(const Json& pair, double unit = 1) {
  return fmt::format("{:.3f} +- {:.3f}", number(pair[0]) / unit, number(pair[1]) / unit);
}

std::string format_luminosity(const Json& found) {
  std::string text =
      fmt::format("\nLuminosity function\n{:>7}{:>10}{:>22}{:>19}{:>18}{:>8}{:>8}\n", "z_max",
                  "z_median", "phi* (0.01 h^3/Mpc^3)", "M* - 5 log10 h", "alpha", "M_min", "M_max");
  for (const Json& row : found["table"]) {
    text += fmt::format("{:7.3f}{:10.3f}{:>22}{:>19}{:>18}{:8.1f}{:8.1f}\n", number(row["z_max"]),
                        number(row["z_median"]), measured(row["phi_star"], 0.01),
                        measured(row["m_star"]), measured(row["alpha"]), number(row["brightest"]),
                        number(row["faintest"]));
  }
  const Json& rates = found["evolution"];
  return text + fmt::format("Per unit redshift: log10 phi* {}, M* {}, alpha {}\n",
                            measured(rates["p_phi"]), measured(rates["q_m"]),
                            measured(rates["q_alpha"]));
}

std::string format_uniformity(const Json& check) {
  std::string text =
      "\nThe footprint's mean against a uniform universe\n  z_max   worst deviation   in the "
      "sky's spread\n";
  for (const Json& cut : check["cuts"]) {
    text += fmt::format("{:7.3f}{:17.0f}%{:22.2f}\n", number(cut["z_max"]),
                        100 * number(cut["deviation"]), number(cut["in_spreads"]));
  }
  const Json& best = check["recommended_z_max"];
  if (best.is_null())
    return text + "No z_max passes. Check the Schechter function, the threshold and z_min.\n";
  return text + fmt::format("Recommended z_max: {:.3g}{}\n", number(best),
                            best == check["cuts"].back()["z_max"]
                                ? ""
                                : R"(. Set it, with "survey" naming galaxies.h5.)");
}

}  // namespace

std::string format_galaxies(const Json& summary) {
  const Json& survey = summary["survey"];
  std::string text = fmt::format("{:12.0f} rows\n", number(survey["rows"]));
  for (const auto& [cut, count] : survey["removed"].items())
    text += fmt::format("{:12.0f} removed: {:?}\n", number(count), cut);
  text += fmt::format("{:12.0f} galaxies, over {:.0f} square degrees\n", number(survey["galaxies"]),
                      number(summary["footprint_deg2"]));
  if (summary.contains("luminosity_function"))
    text += format_luminosity(summary["luminosity_function"]);
  if (!summary["events"].empty())
    text += fmt::format("\n{:24}{:>18}{:>20}{:>18}\n", "Event", "90% area (deg^2)",
                        "90% volume (Mpc^3)", "In the footprint");
  for (const Json& event : summary["events"]) {
    text += fmt::format("{:24?}{:>18.1f}{:>20.3g}{:17.0f}%\n", event["name"].get<std::string>(),
                        number(event["area_90_deg2"]), number(event["volume_90_mpc3"]),
                        100 * number(event["in_footprint"]));
  }
  return text + format_uniformity(summary["uniformity"]);
}

}  // namespace ligeia
