#include "contours.hpp"

#include <algorithm>
#include <cmath>

#include "ligeia/samplers/weights.hpp"

namespace ligeia {
namespace {

using Eigen::ArrayXd;

/// A level's draws, in units of the live points.
constexpr double kBatch = 2.5;
/// The share of a soft contour's mass that lies inside the contour itself.
constexpr double kInsideShare = 0.15;
/// Thresholds are tried that each leave this share of the last one's points, down to this few.
constexpr double kSurvivors = 0.7;
constexpr double kLeastSurvivors = 25;
constexpr int kContourFlowSteps = 250;

/// The prior mass that passes, from independent draws.
Measured passing_mass(const Probes& probes) {
  const ArrayXd masses = each(
      probes, [](const Probe& probe) { return probe.rank.passes() ? probe.log_mass : kNever; });
  const double share = std::exp(log_sum(masses));
  const double variance =
      1 / std::max(weighted_ess(masses), 1.0) - 1 / static_cast<double>(masses.size());
  return {std::min(share, 1.0), share * std::sqrt(std::max(variance, 0.0))};
}

SoftContour soften(const Pool& pool, const Rank& threshold) {
  if (!threshold.passes()) return {threshold};
  const ArrayXd masses = each(pool.probes, &Probe::log_mass);
  const ArrayXd depths = each(pool.probes, SoftContour{threshold, 1});
  const double wanted =
      log_sum(without_outliers((depths == 0).select(masses, kNever))) - std::log(kInsideShare);
  double low = -40;
  double high = 20;
  while (high - low > 0.05) {
    const double middle = (low + high) / 2;
    (log_sum(without_outliers(masses + std::exp(middle) * depths)) > wanted ? low : high) = middle;
  }
  return {threshold, std::exp(high)};
}

/// The highest contour that keeps `ess`. `live` holds the points inside `contour`, the best first.
SoftContour raised(SoftContour contour, const Pool& pool, const Probes& live, double ess) {
  double kept = kSurvivors * static_cast<double>(live.size());
  while (kept > kLeastSurvivors) {
    const SoftContour next = soften(pool, live[static_cast<std::size_t>(kept)].rank);
    if (weighted_ess(without_outliers(pool.log_weights(next))) < ess) break;
    contour = next;
    kept *= kSurvivors;
  }
  return contour;
}

}  // namespace

double SoftContour::operator()(const Probe& probe) const {
  if (probe.rank > threshold) return 0;
  return probe.rank.passes() ? power * (probe.log_likelihood() - threshold.log_likelihood) : kNever;
}

Contours Contours::around(const Prior& prior, const FlowShape& shape) {
  const Flow flow = Flow::identity(prior.dimension(), shape);
  return {.flow = flow, .wide_flows = std::vector(kPowers.size(), flow)};
}

bool Contours::knows_stable_fraction() const {
  constexpr double kPrecision = 0.035;
  return finished || contour.threshold.passes() ||
         stable_fraction.error < kPrecision * stable_fraction.value;
}

void Contours::advance(Problem& problem, const NestedOptions& options, Random& random) {
  if (!surveyed) {
    surveyed = survey_prior(problem, options.live_points, pool.probes, random);
    pool.log_prior_draws = std::log(pool.probes.size());
    evaluations += options.live_points;
    if (!surveyed) return;
    stable_fraction = passing_mass(pool.probes);
    shrink(problem, options);
    return;
  }
  const Flow fitted = flow.fitted(pool.training_points(contour), random,
                                  effort(problem, kContourFlowSteps, efficiency));
  const Probes batch = propose(problem, fitted, std::lround(kBatch * options.live_points), random);
  const auto count = static_cast<double>(batch.size());
  flow = fitted;
  for (std::size_t i = 0; i < kPowers.size(); ++i) {
    if (contour.power <= kPowers.at(i)) wide_flows[i] = flow;
  }
  evaluations += count;
  efficiency = weighted_ess(each(batch, contour) + each(batch, &Probe::log_mass)) / count;
  // F comes from one fresh batch: the pool would put it several per cent too low.
  const Measured fresh = passing_mass(batch);
  if (!knows_stable_fraction() && fresh.value > 0 &&
      fresh.error * stable_fraction.value <= stable_fraction.error * fresh.value) {
    stable_fraction = fresh;
  }
  pool.add(problem.prior(), flow, batch, {contour, &Probe::log_likelihood});
  shrink(problem, options);
}

void Contours::shrink(Problem& problem, const NestedOptions& options) {
  Probes live;
  std::ranges::copy_if(pool.probes, std::back_inserter(live),
                       [&](const Probe& probe) { return probe.rank > contour.threshold; });
  std::ranges::stable_sort(live, std::greater(), &Probe::rank);

  contour = raised(contour, pool, live, options.live_points);
  require_hope(problem, live, contour.threshold, log_volume);
  for (; !live.empty() && live.back().rank <= contour.threshold; live.pop_back()) {
    log_evidence = log_sum(log_evidence, live.back().log_weight());
  }
  ++levels;
  log_volume = log_sum(each(live, &Probe::log_mass));
  remaining = log_sum(log_evidence, log_sum(each(live, &Probe::log_weight))) - log_evidence;
  if (std::isinf(log_evidence)) remaining = std::numeric_limits<double>::infinity();
  finished = remaining < options.dlogz ||
             (evaluations >= options.max_evaluations && contour.threshold.passes());
}

}  // namespace ligeia
