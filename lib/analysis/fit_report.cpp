#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "report.hpp"

namespace ligeia {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kListedOptima = 5;

std::string format_interval(const Json& profile, const std::string& level) {
  const auto end = [&](int side) {
    return fmt::format("{:.4g}{}", profile["interval_" + level][side].get<double>(),
                       profile["open_" + level][side].get<bool>() ? "*" : "");
  };
  return end(0) + " to " + end(1);
}

std::string format_best(const Json& summary) {
  const Json& best = summary["best"];
  const bool gaussian = summary["laplace"]["valid"];
  const bool profiled = !summary["profiles"].empty();
  std::string table =
      fmt::format("{:>24} {}{}\n", "best", gaussian ? "     sigma" : "",
                  profiled ? fmt::format("{:>22}{:>22}", "68% profile", "90% profile") : "");
  for (const auto& [name, value] : best["parameters"].items()) {
    const bool bounded = std::ranges::count(best["at_bounds"], Json(name)) > 0;
    table += fmt::format("{:<14}{:>10.4g}{}", name, value.get<double>(), bounded ? '*' : ' ');
    if (gaussian)
      table += fmt::format("{:>10.3g}", summary["laplace"]["sigma"][name].get<double>());
    if (summary["profiles"].contains(name)) {
      const Json& profile = summary["profiles"][name];
      table += fmt::format("{:>22}{:>22}", format_interval(profile, "68"),
                           format_interval(profile, "90"));
    }
    table += '\n';
  }
  return table + (table.contains('*') ? "* the end of the values allowed\n" : "");
}

}  // namespace

std::string format_fit(const Json& summary) {
  const Json& best = summary["best"];
  std::string text = format_best(summary);
  text += fmt::format("\nBest fit   ln L = {:.3f} with variance {:.3f}{}\n",
                      best["log_likelihood"].get<double>(), best["variance"].get<double>(),
                      best["at_cut"].get<bool>() ? ", at the stability cut" : "");
  if (summary.contains("aic")) {
    text += fmt::format("Criteria   AIC {:.2f}, BIC {:.2f}\n", summary["aic"].get<double>(),
                        summary["bic"].get<double>());
  }
  if (!summary["laplace"]["valid"].get<bool>()) {
    text += fmt::format("Errors     no covariance, since {}; use --profile\n",
                        summary["laplace"]["obstacle"].get<std::string>());
  }
  std::vector<std::string> optima;
  for (const Json& optimum : summary["optima"]) {
    optima.push_back(fmt::format(
        "{:.2f} ({})", optimum["objective"].get<double>() - best["objective"].get<double>(),
        optimum["starts"].get<int>()));
  }
  optima.resize(std::min(optima.size(), kListedOptima));
  return text + fmt::format(
                    "Optima     {} distinct; heights (and starts) of the best: {}\n"
                    "Search     {} values and {} gradients, {:.1f} s\n"
                    "Audit      ln L differs from the direct path's by {:.2g}\n{}\n",
                    summary["optima"].size(), fmt::join(optima, ", "),
                    summary["evaluations"]["value"].get<std::int64_t>(),
                    summary["evaluations"]["gradient"].get<std::int64_t>(),
                    summary["seconds"].get<double>(),
                    summary["audits"].back()["difference"].get<double>(),
                    summary["converged"].get<bool>()
                        ? "Converged."
                        : "NOT CONVERGED: the best fit was still rising. Try more --starts.");
}

}  // namespace ligeia
