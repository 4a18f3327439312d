#include "ligeia/analysis/fit.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "data/files.hpp"
#include "ligeia/core/error.hpp"
#include "ligeia/core/stopwatch.hpp"
#include "ligeia/samplers/monitored_problem.hpp"
#include "report.hpp"
#include "result_folder.hpp"

namespace ligeia {
namespace {

using Eigen::Index;
using Eigen::VectorXd;
using Json = nlohmann::ordered_json;

/// A profile that tops the best fit by this has found a better one.
constexpr double kBetter = 0.05;
/// An optimum within this of a margin is held by it.
constexpr double kAtCut = -0.01;

class Fit {
 public:
  Fit(SirenProblem& problem, const FitOptions& fit, const RunOptions& options)
      : monitored(problem, options.interrupted), problem_(problem), fit_(fit), options_(options) {
    for (const std::string& name : fit.profiled) {
      profiles_[in_context("--profile", [&] { return problem.prior().index_of(name); })] = {};
    }
  }

  void complete(std::uint64_t seed) {
    tell(fmt::format("Fitting: {} parameters from {} starts, seed {}", names().size(), fit_.starts,
                     seed));
    optima = find_optima(monitored, fit_.objective, fit_.starts, seed);
    while (!passes_audit() || !trace_profiles())
      optima = polish_optima(monitored, fit_.objective, optima);
  }

  Json findings() {
    Json result{{"objective", fit_.objective == Objective::likelihood ? "likelihood" : "posterior"},
                {"best", describe(optima[0])}};
    if (fit_.objective == Objective::likelihood) {
      const auto count = static_cast<double>(names().size());
      result["aic"] = 2 * count - 2 * optima[0].value;
      result["bic"] =
          count * std::log(problem_.likelihood().catalog().names().size()) - 2 * optima[0].value;
    }
    result["laplace"] = describe(laplace(monitored, fit_.objective, optima[0]));
    result["profiles"] = Json::object();
    for (const auto& [i, one] : profiles_) result["profiles"][names()[i]] = describe(one, i);
    for (const Optimum& optimum : optima) result["optima"].push_back(describe(optimum));
    result["audits"] = audits_;
    return result;
  }

  MonitoredProblem monitored;
  std::vector<Optimum> optima;

 private:
  [[nodiscard]] const std::vector<std::string>& names() const { return problem_.prior().names(); }

  void tell(const std::string& text) const {
    if (options_.on_progress) options_.on_progress({.status = text, .notice = true});
  }

  /// An optimiser seeks out the grids' errors, so its result is checked on the direct path.
  bool passes_audit() {
    const double difference = problem_.errors(optima[0].point.transpose())[0];
    audits_.push_back({{"refinement", problem_.accuracy()}, {"difference", difference}});
    if (std::abs(difference) <= SirenProblem::kMaxError || !problem_.refine()) return true;
    tell(fmt::format("ln L differs from the direct path's by {:.2g}: refining", difference));
    return false;
  }

  /// Returns false if a profile has come upon a better fit, which it adds to the optima.
  bool trace_profiles() {
    for (auto& [i, one] : profiles_) {
      tell("Profiling " + names()[i]);
      one = profile(monitored, fit_.objective, optima, i);
      Optimum top = std::ranges::max(one.curve, {}, &Optimum::value);
      if (top.value < optima[0].value + kBetter) continue;
      top.starts = 0;
      optima.push_back(top);
      return false;
    }
    return true;
  }

  Json describe(const Optimum& optimum) {
    const auto [log_terms, variances, scores] = problem_.terms(optimum.point.transpose());
    std::vector<std::string> bounded;
    for (const Index i : at_bounds(problem_.prior(), optimum.point)) bounded.push_back(names()[i]);
    return {{"objective", optimum.value},
            {"log_likelihood", log_terms.sum()},
            {"variance", variances.sum()},
            {"parameters", by_name(names(), optimum.point)},
            {"at_bounds", bounded},
            {"at_cut", (scores.rightCols(scores.cols() - 1).array() > kAtCut).any()},
            {"starts", optimum.starts}};
  }

  [[nodiscard]] Json describe(const Laplace& gaussian) const {
    if (gaussian.covariance.size() == 0) return {{"valid", false}, {"obstacle", gaussian.obstacle}};
    Json result{{"valid", true},
                {"sigma", by_name(names(), gaussian.covariance.diagonal().cwiseSqrt())}};
    for (Index i = 0; i < gaussian.covariance.rows(); ++i) {
      result["covariance"][names()[i]] = by_name(names(), gaussian.covariance.col(i));
    }
    return result;
  }

  static Json describe(const Profile& one, Index parameter) {
    Json result{{"interval_68", one.intervals[0].ends},
                {"open_68", one.intervals[0].open},
                {"interval_90", one.intervals[1].ends},
                {"open_90", one.intervals[1].open}};
    for (const Optimum& node : one.curve)
      result["curve"].push_back({node.point[parameter], node.value});
    return result;
  }

  SirenProblem& problem_;
  const FitOptions& fit_;
  const RunOptions& options_;
  std::map<Index, Profile> profiles_;
  Json audits_;
};

}  // namespace

RunResult fit_analysis(const Config& config, const std::filesystem::path& folder,
                       const FitOptions& fit, const RunOptions& options) {
  const Stopwatch stopwatch;
  const LoadedData data = load_described(config, options);
  SirenProblem problem = make_problem(config, data, options.threads);
  Fit search(problem, fit, options);
  const OutputFolder lock(folder);
  if (!options.overwrite) require_unused(folder);
  const std::uint64_t seed = options.seed.value_or(config.seed.value_or(std::random_device()()));
  Json findings;
  try {
    in_context(config.file.string(), [&] { search.complete(seed); });
    findings = search.findings();
  } catch (const Interrupted&) {
    return {};
  }
  const bool converged = search.optima[0].converged;
  const Json summary = make_summary(
      config, {converged, seed, stopwatch.seconds(), search.monitored.counts, data.inputs},
      findings);
  finish_folder(folder, {}, summary);
  return {.status = converged ? RunResult::Status::converged : RunResult::Status::not_converged,
          .summary = summary,
          .report = format_fit(summary)};
}

}  // namespace ligeia
