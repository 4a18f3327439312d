#include "ligeia/analysis/check.hpp"

#include "bootstrap.hpp"
#include "check_report.hpp"
#include "data/files.hpp"
#include "draw_tensors.hpp"
#include "finished_run.hpp"
#include "ligeia/core/stopwatch.hpp"
#include "ligeia/core/version.hpp"
#include "ligeia/samplers/carry.hpp"
#include "ligeia/samplers/monitored_problem.hpp"
#include "ligeia/samplers/weights.hpp"
#include "predictive.hpp"
#include "results.hpp"

namespace ligeia {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::placeholders::all;
using Json = nlohmann::ordered_json;

constexpr int kCheckFormatVersion = 1;
/// Nested sampling's usual ESS is far more than a shift needs.
constexpr double kRefitEss = 4000;
/// An event of more surprise may bound the posterior, beyond which weights cannot see.
constexpr double kHarmlessSurprise = 0.5;
constexpr int kReplicates = 32;
constexpr Index kThinnedDraws = 1000;
/// What each kind of sum should stay under: its scatter in widths, and its variance.
constexpr double kGoodScatter = 0.1;
constexpr double kGoodVariance = 0.5;

MatrixXd thinned(const Samples& samples) {
  return samples.points(evenly_spaced(samples.points.rows(), kThinnedDraws), all);
}

double log_mean(const ArrayXd& logs) { return log_sum(logs) - std::log(logs.size()); }

/// The Monte Carlo error of the mean of `values`, one for each draw.
double error_of_mean(const ArrayXd& values, const Samples& samples) {
  const double spread = std::sqrt((values - values.mean()).square().mean());
  if (spread == 0) return 0;
  return spread / std::sqrt(samples.resampled_ess.value_or(effective_sample_size(
                      values.reshaped(values.size() / samples.chains, samples.chains))));
}

class Checker {
 public:
  Checker(const FinishedRun& run, Config config, Index parameter, const RunOptions& options)
      : run_(run),
        config_(std::move(config)),
        options_(options),
        problem_(load_problem(config_, options.threads)),
        catalog_(problem_.likelihood().shared_catalog()),
        parameter_(parameter),
        values_(run.samples.points.col(parameter)),
        width_(std::sqrt((values_ - values_.mean()).square().mean())) {
    if (Json sampler = config_.resolved["sampler"]; sampler.value("min_ess", 0.0) > kRefitEss) {
      sampler["min_ess"] = kRefitEss;
      ConfigSource source("sampler");
      source.content = nlohmann::json{{"sampler", sampler}};
      replace_sampler(config_, source);
    }
  }

  Json check() {
    Json found{{"parameter", config_.prior.names()[parameter_]},
               {"mean", values_.mean()},
               {"width", width_},
               {"events", leave_each_out()},
               {"cuts", Json::array()}};
    // Each is tried as a source of draws for those after it.
    using Rule = Stability::Rule;
    const Variant loosest = under({.max_variance = 4}, "variance < 4", {});
    const Variant looser = under({.max_variance = 2}, "variance < 2", loosest.refit);
    for (const Variant& one :
         {looser, loosest,
          under({.rule = Rule::effective_samples}, "effective samples", loosest.refit)})
      found["cuts"].push_back(one.findings);
    found["sums"] = judge_sums(loosest.draws.rows() > 0 ? loosest.draws : thinned(run_.samples));
    found["predictive"] =
        predictive_p_values(run_.folder / kPosteriorName, std::ssize(catalog_->events));
    return found;
  }

 private:
  struct Refit {
    SirenProblem problem;
    Samples samples;
  };
  /// The posterior of a changed analysis. It has no draws if it could not be found.
  struct Variant {
    Json findings;
    MatrixXd draws;
    std::shared_ptr<Refit> refit;
  };

  void tell(const std::string& text) const { options_.tell({.status = text, .notice = true}); }

  [[nodiscard]] SirenProblem changed(const std::shared_ptr<const Catalog>& catalog,
                                     const Stability& stability) const {
    Config config = config_;
    config.stability = stability;
    return make_problem(config, {catalog}, options_.threads);
  }

  [[nodiscard]] Variant weighted(const Samples& samples, const Carried& carried) const {
    const ArrayXd values = samples.points.col(parameter_);
    const ArrayXd weights = normalised(carried.log_weights) * static_cast<double>(values.size());
    const double mean = (weights * values).mean();
    const ArrayXd pulls = weights * (values - mean);
    // Of the run's own draws, most of the two means' errors cancel.
    const double error =
        &samples == &run_.samples
            ? error_of_mean(pulls - values, samples)
            : std::hypot(error_of_mean(pulls, samples), error_of_mean(values_, run_.samples));
    return {{{"shift", (mean - values_.mean()) / width_},
             {"shift_error", error / width_},
             {"method", "reweighted"}},
            thinned(resampled(samples, carried, {run_.seed}))};
  }

  Variant refitted(SirenProblem problem, const std::string& name, const std::string& obstacle) {
    tell(fmt::format("Sampling again {}, since {}", name, obstacle));
    const auto refit = std::make_shared<Refit>(std::move(problem));
    MonitoredProblem monitored(refit->problem, options_.interrupted);
    try {
      refit->samples = sample(monitored, config_.sampler, run_.seed + 1).samples;
      if (!refit->samples.converged) throw InputError("the sampler did not converge");
    } catch (const InputError& error) {
      return {{{"method", "failed"}, {"reason", error.what()}}};
    }
    Variant variant =
        weighted(refit->samples, {.log_weights = ArrayXd::Zero(refit->samples.points.rows())});
    variant.findings["method"] = "refitted";
    variant.refit = refit;
    return variant;
  }

  /// By weights on the run's draws or on `other`'s if those can be trusted, and else by sampling.
  Variant reach(SirenProblem target, const std::string& name, const std::shared_ptr<Refit>& other) {
    MonitoredProblem monitored(target, options_.interrupted);
    const Carried own = carry(problem_, run_.samples, monitored, run_.seed);
    if (own.obstacle.empty()) return weighted(run_.samples, own);
    if (other) {
      const Carried carried = carry(other->problem, other->samples, monitored, run_.seed);
      if (carried.obstacle.empty()) return weighted(other->samples, carried);
    }
    return refitted(std::move(target), name, own.obstacle);
  }

  Variant under(const Stability& stability, const std::string& rule,
                const std::shared_ptr<Refit>& other) {
    Variant variant = reach(changed(catalog_, stability), "with the cut " + rule, other);
    variant.findings["rule"] = rule;
    return variant;
  }

  [[nodiscard]] SirenProblem without(Index event) const {
    const auto rest = std::make_shared<Catalog>(*catalog_);
    const Index count = std::ssize(rest->events);
    auto& list = event < count ? rest->events : rest->nearby;
    list.erase(list.begin() + (event < count ? event : event - count));
    return changed(rest, config_.stability);
  }

  /// What an event adds to ln L at each point, with its share of the selection term.
  [[nodiscard]] ArrayXd share_of(Index event, const MatrixXd& log_terms) const {
    const Index count = std::ssize(catalog_->events);
    if (event >= count || config_.population.model.poisson) return log_terms.col(event);
    return log_terms.col(event) + log_terms.rightCols<1>() / static_cast<double>(count);
  }

  Json leave_each_out() {
    tell("Leaving out each event");
    const MatrixXd log_terms = terms_at(run_.samples.points, problem_).log_terms;
    const double ess = run_.samples.least_ess();
    Json events = Json::array();
    for (Index event = 0; const std::string& name : catalog_->names()) {
      const ArrayXd share = share_of(event, log_terms);
      const Carried carried = judge_weights(-share, ess);
      double surprise = log_mean(share) + log_mean(-share);
      const Variant variant =
          carried.obstacle.empty() && surprise < kHarmlessSurprise
              ? weighted(run_.samples, carried)
              : reach(without(event), fmt::format("without {:?}", name), nullptr);
      if (variant.refit) {
        const ArrayXd foreseen = share_of(event, terms_at(variant.draws, problem_).log_terms);
        surprise = std::min(log_mean(share) - log_mean(foreseen), kMaxSurprise);
      }
      const bool bright =
          event >= std::ssize(catalog_->events) || catalog_->events[event].counterpart;
      events.push_back({{"event", name},
                        {"surprise", surprise},
                        {"pareto_k", carried.pareto_k},
                        {"counterpart", bright}});
      events.back().update(variant.findings);
      ++event;
    }
    return events;
  }

  /// The standard deviation of the mean over catalogues that `redraw` makes, in widths.
  double scatter(Catalog (*redraw)(Catalog, Random&)) {
    const MatrixXd points = thinned(run_.samples);
    // A penalty would answer to the redrawn variance, which is not that of a fresh set.
    const auto log_likelihood = [&](const std::shared_ptr<const Catalog>& catalog) {
      SirenProblem problem = changed(catalog, {.rule = Stability::Rule::none});
      MonitoredProblem monitored(problem, options_.interrupted);
      return log_likelihoods(monitored, points);
    };
    const ArrayXd before = log_likelihood(catalog_);
    Random random{run_.seed};
    std::vector<double> means;
    for (int i = 0; i < kReplicates; ++i) {
      const ArrayXd changes =
          log_likelihood(std::make_shared<Catalog>(redraw(*catalog_, random))) - before;
      if (changes.isFinite().any())
        means.push_back((normalised(changes) * points.col(parameter_).array()).sum());
    }
    const auto found = ArrayXd::Map(means.data(), std::ssize(means));
    const auto freedom = static_cast<double>(found.size() - 1);
    return freedom < 1 ? 1 : std::sqrt((found - found.mean()).square().sum() / freedom) / width_;
  }

  /// `points` are draws that the usual cut has not shaped.
  Json judge_sums(const MatrixXd& points) {
    tell("Resampling the event samples and the injections");
    const MatrixXd variances = terms_at(points, problem_).variances;
    const auto judge = [&](double count, double spread, const MatrixXd& variance) {
      const double high = quantile(variance, 0.9);
      const double factor = std::max(std::pow(spread / kGoodScatter, 2), high / kGoodVariance);
      return Json{{"count", std::llround(count)},
                  {"scatter", spread},
                  {"variance", high},
                  {"advised", std::llround(count * std::max(factor, 1.0))}};
    };
    double samples = 0;
    for (const Event& event : catalog_->events)
      samples += static_cast<double>(event.samples.size());
    return {{"event_samples", judge(samples / static_cast<double>(catalog_->events.size()),
                                    scatter(with_events_redrawn),
                                    variances.leftCols(variances.cols() - 1).rowwise().sum())},
            {"injections", judge(static_cast<double>(catalog_->injections.size()),
                                 scatter(with_injections_redrawn), variances.rightCols<1>())}};
  }

  const FinishedRun& run_;
  Config config_;
  const RunOptions& options_;
  SirenProblem problem_;
  std::shared_ptr<const Catalog> catalog_;
  Index parameter_;
  ArrayXd values_;
  double width_;
};

}  // namespace

RunResult check_run(const ConfigSource& source, const std::string& parameter,
                    const RunOptions& options, const std::shared_ptr<Gpu>& gpu) {
  const Stopwatch stopwatch;
  const FinishedRun run(source.file);
  run.require_converged();
  const OutputFolder lock(source.file);
  const Config config = run.reopen(source, gpu);
  const Index index = in_context("--parameter", [&] { return config.prior.index_of(parameter); });
  if (config.load().catalog->events.size() < 2) {
    throw InputError("{}: its population has under two events, so there is nothing to check",
                     source.file.string());
  }
  Json check{{"format_version", kCheckFormatVersion}, {"ligeia_version", version()}};
  try {
    check.update(Checker(run, config, index, options).check());
  } catch (const Interrupted&) {
    return {};
  }
  check["flags"] = find_flags(check);
  check["seconds"] = stopwatch.seconds();
  replace_file(source.file / kCheckName, to_text(check) + "\n");
  return {.status = RunResult::Status::converged, .summary = check, .report = format_check(check)};
}

}  // namespace ligeia
