#include "ligeia/likelihood/likelihood.hpp"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "bright_sirens.hpp"
#include "direct.hpp"
#include "kernel_density.hpp"
#include "tabulation.hpp"

namespace ligeia {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Tensor drawn_counts(const Catalog& catalog) {
  std::vector<double> counts;
  counts.reserve(catalog.events.size() + 1);
  for (const Event& event : catalog.events)
    counts.push_back(static_cast<double>(event.samples.size()));
  counts.push_back(catalog.events.empty() ? 1 : catalog.injections.generated);
  return at::tensor(counts, at::kDouble);
}

/// `inserted` [B, n] goes before the last column.
Tensor before_last(const Tensor& all, const Tensor& inserted) {
  if (all.size(1) == 1) return at::cat({inserted, all}, 1);
  return at::cat({all.slice(1, 0, -1), inserted, all.slice(1, -1)}, 1);
}

WeightSums unmerged(WeightSums sums, const Injections& injections) {
  if (injections.merged == 1) return sums;
  Tensor& all = sums.concentration;
  all = at::cat({all.slice(1, 0, -1), all.slice(1, -1) / injections.merged}, 1);
  return sums;
}

}  // namespace

Likelihood::Likelihood(Population population, std::shared_ptr<const Catalog> catalog,
                       const LikelihoodOptions& options)
    : population_(std::move(population)),
      catalog_(std::move(catalog)),
      options_(options),
      counts_(drawn_counts(*catalog_)) {
  TORCH_CHECK(options.refinement >= 0 && options.refinement <= LikelihoodOptions::kMaxRefinement,
              "Likelihood: refinement is ", options.refinement, "; it must lie in 0 to ",
              LikelihoodOptions::kMaxRefinement);
  const Model& model = population_.model;
  TORCH_CHECK(model.subpopulations.empty() == catalog_->events.empty(),
              "Likelihood: a population needs events, and events a population");
  for (const MergerSamples* group : catalog_->groups()) {
    TORCH_CHECK(!model.has_spins() || group->has_spins(), "Likelihood: the model needs spins");
    TORCH_CHECK(std::ranges::equal(group->extras, model.columns(), {}, &ExtraColumn::column),
                "Likelihood: the samples' further columns are not the model's");
  }
  if (std::ranges::any_of(catalog_->events, [](const Event& e) { return !e.patches.empty(); }))
    kernel_density_ = std::make_shared<PixelatedKde>(*catalog_, options.refinement);
  if (!catalog_->events.empty() && !model.joint) {
    tabulation_ = kernel_density_
                      ? std::make_shared<Tabulation>(
                            population_, kernel_density_->bins_as_events(*catalog_), options)
                      : std::make_shared<Tabulation>(population_, *catalog_, options);
  }
  if (!catalog_->nearby.empty()) nearby_ = std::make_shared<NearbySirens>(catalog_->nearby);
}

Estimate Likelihood::estimate(const Parameters& parameters, const WeightSums& sums,
                              const Tensor& valid, const Tensor& counts, bool direct) const {
  const std::int64_t events = counts.size(0) - 1;
  const Tensor log_means = sums.log_sum - counts.log();
  const Tensor relative_variances = sums.concentration - counts.reciprocal();
  Estimate result{.concentration = sums.concentration};
  if (population_.model.poisson) {
    const Tensor log_exposure = (parameters["R0"] * catalog_->injections.exposure()).log();
    const Tensor expected = (log_means.slice(1, -1) + log_exposure).exp();
    result.log_terms = at::cat({log_means.slice(1, 0, -1) + log_exposure, -expected}, 1);
    result.variances = at::cat(
        {relative_variances.slice(1, 0, -1), expected.square() * relative_variances.slice(1, -1)},
        1);
  } else {
    const Tensor powers = at::where(at::arange(events + 1) < events, 1.0, -events).to(at::kDouble);
    result.log_terms = powers * log_means;
    result.variances = powers.square() * relative_variances;
  }
  if (nearby_) {
    const auto [log_sum, concentration] = nearby_->sums(population_.model, parameters, direct);
    result.log_terms = before_last(result.log_terms, log_sum - nearby_->counts().log());
    result.variances =
        before_last(result.variances, concentration - nearby_->counts().reciprocal());
    result.concentration = before_last(result.concentration, concentration);
  }
  // NaN is let through: it is a fault in a model, which must not pass for a rejected point.
  const Tensor empty = sums.log_sum.detach().amin(-1) == -kInfinity;
  const Tensor total = at::where(empty, -kInfinity, result.log_terms.sum(-1));
  result.log_likelihood = at::where(valid, total, -kInfinity);
  result.variance = result.variances.sum(-1);
  return result;
}

Estimate Likelihood::from_fused(const Parameters& parameters, const WeightSums& sums,
                                const Tensor& valid) const {
  const WeightSums groups =
      kernel_density_ ? (*kernel_density_)(population_.model, parameters, sums) : sums;
  return estimate(parameters, unmerged(groups, catalog_->injections), valid, counts_, false);
}

Estimate Likelihood::without_population(const Parameters& parameters, bool direct) const {
  const Tensor anywhere = at::ones({1}, at::kDouble);
  return estimate(parameters, {parameters.constant(0), parameters.constant(1)},
                  population_.model.distance_factor(parameters, anywhere, 128).valid, counts_,
                  direct);
}

Estimate Likelihood::fused(const Tensor& points) const {
  if (population_.model.joint) return direct(points);
  const Parameters parameters = population_.at(points);
  if (!tabulation_) return without_population(parameters, false);
  const auto [sums, valid] = tabulation_->sum(parameters);
  return from_fused(parameters, sums[0], valid);
}

Likelihood::ExactAndSmoothed Likelihood::fused_and_smoothed(const Tensor& points,
                                                            const Tensor& width) const {
  if (population_.model.joint) return {direct(points.detach()), direct(points, width)};
  if (!tabulation_) return {fused(points.detach()), fused(points)};
  const Parameters parameters = population_.at(points);
  const auto [sums, valid] = tabulation_->sum(parameters, width);
  return {.exact = from_fused(population_.at(points.detach()), sums[0], valid),
          .smoothed = from_fused(parameters, sums[1], valid)};
}

Estimate Likelihood::direct(const Tensor& points, const Tensor& width) const {
  const Parameters parameters = population_.at(points);
  if (catalog_->events.empty()) return without_population(parameters, true);
  WeightSums sums;
  if (kernel_density_) {
    const std::vector<Tensor> weights =
        direct_weights(population_, catalog_, points, options_.threads, true, width);
    sums = PixelatedKde(*catalog_, std::nullopt)
               .from_samples(population_.model, parameters, weights, sum_groups(weights));
  } else {
    sums = direct_sums(population_, catalog_, points, options_.threads, width);
  }
  return estimate(parameters, unmerged(sums, catalog_->injections),
                  at::ones({points.size(0)}, at::kBool), counts_, true);
}

Likelihood::Sums Likelihood::sums(const Tensor& points, bool direct) const {
  TORCH_CHECK(!kernel_density_ && !catalog_->events.empty(), "Likelihood: it has no plain sums");
  if (direct || !tabulation_) {
    return {direct_sums(population_, catalog_, points, options_.threads, {}),
            at::ones({points.size(0)}, at::kBool)};
  }
  const auto [sums, valid] = tabulation_->sum(population_.at(points));
  return {sums[0], valid};
}

Estimate Likelihood::from_sums(const Tensor& points, const Sums& sums,
                               const std::vector<double>& counts, bool direct) const {
  return estimate(population_.at(points), sums.groups, sums.valid, at::tensor(counts, at::kDouble),
                  direct);
}

}  // namespace ligeia
