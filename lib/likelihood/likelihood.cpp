#include "ligeia/likelihood/likelihood.hpp"

#include <ATen/ATen.h>

#include <cmath>
#include <limits>

#include "direct.hpp"
#include "ligeia/models/distances.hpp"

namespace ligeia {
namespace {

constexpr std::int64_t kMassNodes = 4096;
constexpr std::int64_t kSmoothedMassNodes = 1024;
constexpr std::int64_t kRatioNodes = 512;
constexpr std::int64_t kDistanceIntervals = 128;
constexpr double kDistanceStep = 0.1;

enum Column : std::uint8_t { kLogMass1, kLogMass2, kRatio, kLogRatio, kColumnCount };

SampleColumns to_columns(const MergerSamples& samples) {
  const std::size_t count = samples.size();
  const std::vector<double> zeros(count);
  SampleColumns result{zeros, zeros, std::vector(kColumnCount, zeros)};
  for (std::size_t i = 0; i < count; ++i) {
    result.log_distance[i] = std::log(samples.distance[i]);
    result.log_constant[i] = -std::log(samples.prior[i]);
    result.columns[kLogMass1][i] = std::log(samples.mass_1[i]);
    result.columns[kLogMass2][i] = std::log(samples.mass_2[i]);
    result.columns[kRatio][i] = samples.mass_2[i] / samples.mass_1[i];
    result.columns[kLogRatio][i] = result.columns[kLogMass2][i] - result.columns[kLogMass1][i];
  }
  return result;
}

FusedSum lay_out(const Catalog& catalog, const LikelihoodOptions& options) {
  TORCH_CHECK(options.refinement >= 0 && options.refinement <= LikelihoodOptions::kMaxRefinement,
              "Likelihood: refinement is ", options.refinement, "; it must lie in 0 to ",
              LikelihoodOptions::kMaxRefinement);
  const std::vector<const MergerSamples*> groups = catalog.groups();
  return {groups.size(), [&](std::size_t g) { return to_columns(*groups[g]); },
          std::ldexp(kDistanceStep, -options.refinement), options.threads, options.gpu};
}

Tensor drawn_counts(const Catalog& catalog) {
  std::vector<double> counts;
  for (const MergerSamples* group : catalog.groups())
    counts.push_back(static_cast<double>(group->size()));
  counts.back() = catalog.injections.generated;
  return at::tensor(counts, at::kDouble);
}

}  // namespace

Estimate estimate(const WeightSums& sums, const Tensor& counts, const Tensor& valid) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const std::int64_t events = counts.size(0) - 1;
  const Tensor powers =
      at::cat({at::ones({events}, counts.options()), at::full({1}, -events, counts.options())});
  const Tensor log_terms = powers * (sums.log_sum - counts.log());
  const Tensor variances = powers.square() * (sums.concentration - counts.reciprocal());
  // NaN is let through: it is a fault in a model, which must not pass for a rejected point.
  const Tensor empty = sums.log_sum.detach().amin(-1) == -kInfinity;
  const Tensor total = at::where(empty, -kInfinity, log_terms.sum(-1));
  return {.log_likelihood = at::where(valid, total, -kInfinity),
          .variance = variances.sum(-1),
          .log_terms = log_terms,
          .variances = variances,
          .concentration = sums.concentration};
}

Likelihood::Likelihood(Population population, std::shared_ptr<const Catalog> catalog,
                       const LikelihoodOptions& options)
    : population_(std::move(population)),
      catalog_(std::move(catalog)),
      options_(options),
      sum_(lay_out(*catalog_, options)),
      counts_(drawn_counts(*catalog_)) {}

std::int64_t Likelihood::refined(std::int64_t nodes) const {
  return nodes << (2 * options_.refinement);
}

std::vector<Estimate> Likelihood::tabulate(const Parameters& parameters,
                                           const std::vector<Axis>& mass_axes) const {
  const Model& model = population_.model;
  const DistanceFactor distance = model.distance_factor(parameters, sum_.distances(),
                                                        kDistanceIntervals << options_.refinement);
  const Axis ratio_axis = Axis::unit_table(refined(kRatioNodes), counts_.options());
  WeightForm form{.max_log1p_z = std::log1p(kMaxRedshift)};
  WeightTables tables{.log1p_z = distance.log1p_z, .log_density = distance.log_density};
  const auto add = [&](Branch& branch, const Tensor& values, const Axis& axis, Coordinate at) {
    if (!values.defined()) return;
    branch.push_back(form.factors.size());
    form.factors.push_back({.axes = {at}});
    // Only the last axis's weight is differentiated.
    tables.values.push_back(&axis == &ratio_axis || &axis == &mass_axes.back() ? values
                                                                               : values.detach());
    tables.grids.push_back(axis.grid());
  };

  Branch shared;
  for (const Axis& axis : mass_axes) {
    const MassFactors factors = model.mass_factors(parameters, axis, ratio_axis);
    if (form.sums.empty()) {
      add(shared, factors.ratio, ratio_axis, {.column = kRatio});
      if (factors.ratio_power.defined()) {
        form.powers.push_back(kLogRatio);
        tables.exponents.push_back(factors.ratio_power);
      }
    }
    Branch branch = shared;
    add(branch, factors.primary, axis, {.column = kLogMass1, .shift = -1});
    add(branch, factors.secondary, axis, {.column = kLogMass2, .shift = -1});
    form.sums.push_back({branch});
  }

  std::vector<Estimate> estimates;
  for (WeightSums sums : sum_(form, tables)) {
    if (estimates.size() + 1 < mass_axes.size()) {
      sums = {.log_sum = sums.log_sum.detach(), .concentration = sums.concentration.detach()};
    }
    estimates.push_back(estimate(sums, counts_, distance.valid));
  }
  return estimates;
}

Estimate Likelihood::fused(const Tensor& points) const {
  const Parameters parameters = population_.at(points);
  const Tensor knots = population_.model.mass.knots(parameters);
  return tabulate(parameters, {Axis::log_table(knots, refined(kMassNodes))})[0];
}

Likelihood::ExactAndSmoothed Likelihood::fused_and_smoothed(const Tensor& points,
                                                            const Tensor& width) const {
  const Parameters parameters = population_.at(points);
  const Tensor knots = population_.model.mass.knots(parameters);
  const std::vector<Estimate> both =
      tabulate(parameters, {Axis::log_table(knots, refined(kMassNodes)),
                            Axis::log_table(knots, refined(kSmoothedMassNodes), width)});
  return {.exact = both[0], .smoothed = both[1]};
}

Estimate Likelihood::direct(const Tensor& points) const {
  return estimate(direct_sums(population_, catalog_, points, options_.threads), counts_,
                  at::ones({points.size(0)}, at::kBool));
}

}  // namespace ligeia
