#include "ligeia/likelihood/siren_problem.hpp"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>
#include <fmt/format.h>
#include <torch/csrc/autograd/autograd.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "ligeia/core/parallel.hpp"
#include "shard_sums.hpp"
#include "shared_batch.hpp"
#include "thinning.hpp"

namespace ligeia {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Rule = Stability::Rule;

/// What follows the point in a job: the smoothing, the penalty, the output, the accuracy and the
/// thinning.
constexpr Index kJobSettings = 5;
/// A large catalogue is thinned to about this many samples.
constexpr std::size_t kThinnedSize = 2'000'000;
/// Less does not pay.
constexpr std::size_t kLeastThinning = 4;
/// Where the thinning's cells cover all that weights depend on, a smaller catalogue is thinned too:
/// by up to this factor, and to no fewer samples than these, in all and for each event.
constexpr std::size_t kMildThinning = 8;
constexpr std::size_t kLeastThinnedSize = 250'000;
constexpr std::size_t kLeastThinnedEvent = 300;

Tensor to_tensor(const VectorXd& values) {
  return at::tensor(at::ArrayRef(values.data(), values.size()), at::kDouble);
}

VectorXd to_vector(const Tensor& values) {
  return VectorXd::Map(values.detach().contiguous().const_data_ptr<double>(), values.numel());
}

Tensor gradient_of(const Tensor& value, const Tensor& point) {
  return torch::autograd::grad({value.sum()}, {point}, {}, /*retain_graph=*/true)[0].flatten();
}

/// ln(value / limit), for a value that rounding may have taken below zero.
Tensor log_ratio(const Tensor& value, double limit) {
  return (value / limit).clamp_min(1e-30).log();
}

Index stability_margins(const Stability& stability) {
  if (stability.rule == Rule::effective_samples) return 2;
  return stability.rule == Rule::variance ? 1 : 0;
}

}  // namespace

SirenProblem::SirenProblem(Likelihood likelihood, Prior prior, const Stability& stability)
    : likelihood_(std::move(likelihood)),
      prior_(std::move(prior)),
      stability_(stability),
      margin_count_(stability_margins(stability) +
                    model_margins(at::ones({1, prior_.dimension()}, at::kDouble)).numel()),
      accuracy_(factors() ? likelihood_.options().refinement : kDirect),
      replays_(likelihood_.options().threads) {
  TORCH_CHECK(prior_.names() == likelihood_.population().free,
              "SirenProblem: the prior's parameters are not the population's free ones");
}

Tensor SirenProblem::model_margins(const Tensor& point) const {
  return likelihood_.population().model.margins(likelihood_.population().at(point)).flatten();
}

/// ln L and then the stability rule's margins, for one point.
Tensor SirenProblem::stabilised(const Estimate& estimate) const {
  if (stability_.rule == Rule::none) return estimate.log_likelihood;
  if (stability_.rule == Rule::effective_samples) {
    const Catalog& catalog = likelihood_.catalog();
    const auto events = static_cast<double>(catalog.events.size());
    const Tensor worst_event = estimate.concentration.slice(1, 0, -1).amax(1);
    const double generated = shard_ ? whole_counts_.back() : catalog.injections.generated;
    const Tensor selection = estimate.concentration.select(1, -1) - 1 / std::max(generated, 1.0);
    return at::cat({estimate.log_likelihood,
                    log_ratio(worst_event, 1 / stability_.min_event_samples),
                    log_ratio(selection * events, 1 / stability_.min_injections_per_event)});
  }
  const Tensor margin = log_ratio(estimate.variance, stability_.max_variance);
  if (stability_.rule == Rule::variance) return at::cat({estimate.log_likelihood, margin});
  return estimate.log_likelihood - stability_.strength * margin.clamp_min(0).square();
}

Tensor SirenProblem::scores(const Estimate& estimate, const Tensor& point) const {
  if (margin_count_ == stability_margins(stability_)) return stabilised(estimate);
  return at::cat({stabilised(estimate), model_margins(point)});
}

/// One of the outputs that need no gradient.
Tensor SirenProblem::describe(Output output, const Estimate& estimate, const Tensor& point) const {
  if (output == kDirectValue) return estimate.log_likelihood;
  if (output == kValue) return scores(estimate, point);
  return at::cat({estimate.log_terms[0], estimate.variances[0], scores(estimate, point)});
}

/// `input` is one point, the smoothing and the penalty. Returns a vector: the terms, or the exact
/// scores followed by what else was asked for.
Tensor SirenProblem::compute(Output output, const Tensor& input) const {
  const at::AutoGradMode whatever_the_callers(true);
  const Index dimension = prior_.dimension();
  const Tensor point = input.slice(0, 0, dimension).unsqueeze(0).detach();
  point.set_requires_grad(output == kForce || output == kGradients);
  if (output == kSums || output == kDirectSums)
    return pack_sums(likelihood_.sums(point, output == kDirectSums));
  if (output == kForce) {
    const auto [exact, smoothed] =
        likelihood_.fused_and_smoothed(point, kWidestSmoothing * input[dimension].view({1, 1}));
    const Tensor soft = scores(smoothed, point);
    Tensor objective = soft[0];
    if (margin_count_ > 0) {
      objective = objective - input[dimension + 1] * soft.slice(0, 1).clamp_min(0).square().sum();
    }
    return at::cat(
        {scores(accuracy_ == kDirect && factors() ? likelihood_.direct(point.detach()) : exact,
                point),
         soft, gradient_of(objective, point)});
  }
  const Estimate exact = accuracy_ == kDirect || output == kDirectValue ? likelihood_.direct(point)
                                                                        : likelihood_.fused(point);
  if (output != kGradients) return describe(output, exact, point);
  std::vector<Tensor> parts{scores(exact, point)};
  for (const Tensor& score : parts[0].unbind()) parts.push_back(gradient_of(score, point));
  return at::cat(parts);
}

MatrixXd SirenProblem::jobs_for(Output output, const MatrixXd& points,
                                const Request& request) const {
  MatrixXd jobs(points.cols() + kJobSettings, points.rows());
  jobs.topRows(points.cols()) = points.transpose();
  jobs.bottomRows<kJobSettings>().colwise() = Eigen::Vector<double, kJobSettings>(
      request.smoothing, request.penalty, output, accuracy_, request.of_stand_in ? thinning_ : 1);
  return jobs;
}

/// compute() for each point, one column each.
MatrixXd SirenProblem::run(Output output, const MatrixXd& points, const Request& request) {
  if (points.rows() == 0) return {};
  MatrixXd jobs = jobs_for(output, points, request);
  return shard_ && !request.of_stand_in ? run_on_shards(output, std::move(jobs)) : share(jobs);
}

MatrixXd SirenProblem::share(const MatrixXd& jobs) {
  return ranks_ ? share_batch(*ranks_, std::bind_front(&SirenProblem::run_here, this), jobs)
                : run_here(jobs);
}

MatrixXd SirenProblem::run_on_shards(Output output, MatrixXd jobs) {
  TORCH_CHECK(ranks_ && output != kForce && output != kGradients,
              "SirenProblem: shards give values alone, and to the leading rank");
  const bool direct = accuracy_ == kDirect || output == kDirectValue;
  jobs.row(jobs.rows() - 3).setConstant(direct ? kDirectSums : kSums);
  const std::vector<MatrixXd> packed =
      ask_every_rank(*ranks_, std::bind_front(&SirenProblem::run_here, this), jobs);
  MatrixXd columns;
  for (Index i = 0; i < jobs.cols(); ++i) {
    const Tensor point = to_tensor(jobs.col(i).head(prior_.dimension())).unsqueeze(0);
    const Estimate whole =
        likelihood_.from_sums(point, join_shards(packed, i), whole_counts_, direct);
    const VectorXd column = to_vector(describe(output, whole, point));
    columns.resize(column.size(), jobs.cols());
    columns.col(i) = column;
  }
  return columns;
}

void SirenProblem::set_shard(const Shard& shard) {
  shard_ = std::make_unique<SirenProblem>(
      Likelihood(likelihood_.population(), shard.own, likelihood_.options()), prior_, stability_);
  whole_counts_ = shard.counts;
}

void SirenProblem::follow(Ranks& ranks) {
  answer_batches(ranks, std::bind_front(&SirenProblem::run_here, this),
                 prior_.dimension() + kJobSettings);
}

/// A job is a column that holds all that another rank must know. A batch's differ in their points.
MatrixXd SirenProblem::run_here(const MatrixXd& jobs) {  // NOLINT(misc-no-recursion)
  const MatrixXd inputs = jobs.topRows(jobs.rows() - 3);
  const Eigen::Vector3i settings = jobs.col(0).tail<3>().cast<int>();
  const auto output = static_cast<Output>(settings[0]);
  if (output == kEventWeights || output == kInjectionWeights) {
    return weigh_here(output == kEventWeights ? Sources::events : Sources::injections,
                      jobs.topRows(prior_.dimension()));
  }
  if (settings[2] > 1) {
    MatrixXd passed_on = jobs;
    passed_on.bottomRows<1>().setOnes();
    return stand_in(settings[2]).run_here(passed_on);
  }
  if (shard_) return shard_->run_here(jobs);
  set_accuracy(settings[1]);
  const bool direct = accuracy_ == kDirect || output == kDirectValue || output == kDirectSums;
  const auto input = [&](std::size_t i) {
    return std::span<const double>(inputs.col(static_cast<Index>(i)).data(), inputs.rows());
  };
  const auto function = [&](const Tensor& in) { return compute(output, in); };
  if (const auto& gpu = likelihood_.options().gpu; gpu && !direct) {
    std::unique_ptr<GpuReplay>& replay = gpu_replays_[output];
    if (!replay) replay = std::make_unique<GpuReplay>(gpu, function, input(0));
    return (*replay)(inputs);
  }
  std::vector<VectorXd> results(inputs.cols());
  parallel_for(results.size(), likelihood_.options().threads, [&](std::size_t i) {
    if (direct) {
      results[i] = to_vector(function(to_tensor(inputs.col(static_cast<Index>(i)))));
      return;
    }
    std::unique_ptr<Replay>& replay = replays_[thread_index()][output];
    if (!replay) replay = std::make_unique<Replay>(function, input(i));
    const std::span<const double> result = (*replay)(input(i));
    results[i] = VectorXd::Map(result.data(), std::ssize(result));
  });
  MatrixXd columns(results[0].size(), inputs.cols());
  for (Index i = 0; i < inputs.cols(); ++i) columns.col(i) = results[i];
  return columns;
}

SirenProblem& SirenProblem::stand_in(int factor) {
  if (thinned_.factor == factor) return *thinned_.problem;
  thinned_ = {};
  Stability scaled = stability_;
  scaled.max_variance *= factor;
  scaled.min_event_samples /= factor;
  scaled.min_injections_per_event /= factor;
  const LikelihoodOptions& options = likelihood_.options();
  const auto thin = [&] {
    Catalog catalog = thinned_catalog(likelihood_.catalog(), factor, options.threads);
    return Likelihood(likelihood_.population(), std::make_shared<const Catalog>(std::move(catalog)),
                      options);
  };
  thinned_ = {factor,
              std::make_unique<SirenProblem>(shard_ ? likelihood_ : thin(), prior_, scaled)};
  return *thinned_.problem;
}

bool SirenProblem::values_are_dear() const {
  const Catalog& catalog = likelihood_.catalog();
  return has_stand_in() && (shard_ || catalog.event_samples() + catalog.injections.size() >=
                                          kLeastThinning * kThinnedSize);
}

std::optional<VectorXd> SirenProblem::mirror_image(const VectorXd& point) const {
  const Population& population = likelihood_.population();
  if (!population.model.rate.mirrored) return std::nullopt;
  const auto& [one, other] = *population.model.rate.mirrored;
  if (population.fixed.contains(one) || population.fixed.contains(other)) return std::nullopt;
  const std::array both{prior_.index_of(one), prior_.index_of(other)};
  VectorXd image = point;
  image(both) = -point(both).reverse();
  return image;
}

int SirenProblem::usual_thinning() const {
  const Catalog& catalog = likelihood_.catalog();
  const auto has_patches = [](const Event& event) { return !event.patches.empty(); };
  if (likelihood_.options().gpu || catalog.events.empty() ||
      std::ranges::any_of(catalog.events, has_patches))
    return 1;
  const std::size_t of_events = catalog.event_samples();
  const std::size_t samples = of_events + catalog.injections.size();
  std::size_t factor = samples / kThinnedSize;
  const Model& model = likelihood_.population().model;
  if (!model.has_spins() && model.columns().empty() && !catalog.injections.found.hosts) {
    factor = std::max(factor, std::min({kMildThinning, samples / kLeastThinnedSize,
                                        of_events / catalog.events.size() / kLeastThinnedEvent}));
  }
  return factor < kLeastThinning ? 1 : static_cast<int>(factor);
}

std::vector<Evaluation> SirenProblem::evaluate(const MatrixXd& points, const Request& request) {
  Output output = kValue;
  if (request.kind == Request::Kind::force) output = kForce;
  if (request.kind == Request::Kind::gradients) output = kGradients;
  const MatrixXd results = run(output, points, request);
  const Index margins = margin_count_;
  const Index dimension = prior_.dimension();
  std::vector<Evaluation> evaluations;
  for (const auto& result : results.colwise()) {
    Evaluation& evaluation = evaluations.emplace_back();
    evaluation.log_likelihood = result[0];
    evaluation.margins = result.segment(1, margins);
    if (output == kForce) {
      evaluation.smoothed_log_likelihood = result[1 + margins];
      evaluation.smoothed_margins = result.segment(2 + margins, margins);
      evaluation.force = result.tail(dimension);
    } else if (output == kGradients) {
      evaluation.gradient = result.segment(1 + margins, dimension);
      evaluation.margin_gradients =
          result.tail(margins * dimension).reshaped(dimension, margins).transpose();
    }
  }
  return evaluations;
}

std::string SirenProblem::tensor_device() const {
  const std::shared_ptr<Gpu>& gpu = likelihood_.options().gpu;
  return gpu ? gpu->properties().tensor_device : "cpu";
}

std::set<std::string> SirenProblem::left_to_cpu() const {
  std::set<std::string> names;
  for (const auto& replay : gpu_replays_) {
    if (replay) names.insert(replay->left_to_cpu().begin(), replay->left_to_cpu().end());
  }
  return names;
}

SirenProblem::Terms SirenProblem::terms(const MatrixXd& points) {
  const MatrixXd all = run(kTerms, points).transpose();
  const Index groups = std::ssize(likelihood_.catalog().names()) + 1;
  return {.log_terms = all.leftCols(groups),
          .variances = all.middleCols(groups, groups),
          .scores = all.rightCols(all.cols() - 2 * groups)};
}

void SirenProblem::set_accuracy(int level) {
  if (!factors()) return;
  LikelihoodOptions options = likelihood_.options();
  options.refinement = level == kDirect ? 0 : level;
  if (options.refinement != likelihood_.options().refinement) {
    // The old layout goes first, since both might not fit in memory.
    for (auto& replays : replays_) replays = {};
    gpu_replays_ = {};
    Population population = likelihood_.population();
    std::shared_ptr<const Catalog> catalog = likelihood_.shared_catalog();
    std::ignore = Likelihood(std::move(likelihood_));
    likelihood_ = Likelihood(std::move(population), std::move(catalog), options);
  }
  accuracy_ = level;
}

bool SirenProblem::refine() {
  if (accuracy_ == kDirect) return false;
  set_accuracy(accuracy_ + 1);
  return true;
}

VectorXd SirenProblem::errors(const MatrixXd& points, bool of_stand_in) {
  const Request request{.of_stand_in = of_stand_in};
  const Index groups = std::ssize(likelihood_.catalog().names()) + 1;
  const VectorXd given = run(kTerms, points, request).topRows(groups).colwise().sum();
  return given - run(kDirectValue, points, request).transpose();
}

std::string SirenProblem::explain_rejection(const MatrixXd& points) {
  const Terms all = terms(points);
  const std::vector<std::string> events = likelihood_.catalog().names();
  const auto name = [&](Index group) {
    return group < std::ssize(events) ? fmt::format("event {:?}", events[group])
                                      : std::string("the injections");
  };
  Index group = 0;
  const Index misses = all.log_terms.array().isInf().colwise().count().maxCoeff(&group);
  if (!all.scores.col(0).array().isFinite().any()) {
    if (misses == 0) {
      return "priors: the GW distance does not rise with redshift at any point tried; change the "
             "ranges of the cosmological parameters";
    }
    return fmt::format(
        "priors: no sample of {} has any weight at {} of {} points drawn from them; widen the "
        "mass or H0 ranges{}",
        name(group), misses, points.rows(),
        group < std::ssize(events) ? ", or leave the event out" : "");
  }
  const Index own = margin_count_ - stability_margins(stability_);
  if ((all.scores.rightCols(own).array() > 0).rowwise().any().all()) {
    return "priors: no point tried meets the spin model's conditions (docs/models.md); widen them";
  }
  Index best = 0;
  const double variance = all.variances.rowwise().sum().minCoeff(&best);
  const double largest = all.variances.row(best).maxCoeff(&group);
  return fmt::format(
      "stability: no point was found that passes; at best the variance of ln L is "
      "{:.3g}, with {:.3g} from {}; supply more samples or injections, or loosen the rule",
      variance, largest, name(group));
}

}  // namespace ligeia
