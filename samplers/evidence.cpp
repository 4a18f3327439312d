#include "ligeia/samplers/evidence.hpp"

#include <algorithm>
#include <cmath>

#include "contours.hpp"
#include "ligeia/samplers/weights.hpp"
#include "stand_in.hpp"

namespace ligeia {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;

constexpr Index kMaxDraws = 8000;
constexpr Index kProposals = 8000;
/// Where values are dear.
constexpr Index kFewDraws = 1000;
constexpr Index kFewProposals = 2000;
constexpr int kBridgeFlowSteps = 400;
/// Keeps this file's random numbers apart from a sampler's with the same seed.
constexpr std::uint64_t kStream = ~std::uint64_t{1};

/// The first or second half of every chain, thinned to bound the cost, chain after chain.
Probes probe_half(Problem& problem, const Samples& samples, Index half) {
  const Index length = samples.points.rows() / samples.chains;
  const Index most = problem.values_are_dear() ? kFewDraws : kMaxDraws;
  const Index count = std::clamp<Index>(most / samples.chains, 1, length / 2);
  MatrixXd positions(count * samples.chains, samples.points.cols());
  for (Index i = 0; i < positions.rows(); ++i) {
    const Index draw = (half * count + i % count) * (length / 2) / count;
    positions.row(i) = problem.prior().to_unbounded(samples.points.row(i / count * length + draw));
  }
  return probe(problem, positions);
}

double relative_variance(const ArrayXd& values) {
  return (values / values.mean() - 1).square().mean();
}

/// Meng and Wong's optimal bridge. Both arguments are ln(L prior / proposal): at posterior draws,
/// [draws, chains], and at the proposal's.
Measured bridge(const MatrixXd& at_draws, const ArrayXd& at_proposals) {
  const auto ess = [](const MatrixXd& chains) {
    return std::fmin(effective_sample_size(chains), static_cast<double>(chains.size()));
  };
  const auto proposals = static_cast<double>(at_proposals.size());
  const double odds = ess(at_draws) / proposals;
  Measured result{.value = quantile(at_draws, 0.5)};
  for (int iteration = 0; iteration < 200; ++iteration) {
    const ArrayXd above = 1 / (odds + (result.value - at_proposals).min(700).exp());
    const MatrixXd below = 1 / (odds * (at_draws.array() - result.value).min(700).exp() + 1);
    result.value += std::log(above.mean() / below.mean());
    if (std::abs(std::log(above.mean() / below.mean())) > 1e-8 && iteration < 199) continue;
    result.error = std::sqrt(relative_variance(above) / proposals +
                             relative_variance(below.reshaped()) / ess(below));
    break;
  }
  return result;
}

Measured stable_fraction(Problem& problem, Random& random) {
  Contours contours = Contours::around(problem.prior());
  while (!contours.knows_stable_fraction()) {
    contours.advance(problem, {}, random);
  }
  return contours.stable_fraction;
}

}  // namespace

Evidence estimate_evidence(Problem& problem, const Samples& samples, std::uint64_t seed) {
  const Prior& prior = problem.prior();
  Random random{seed, kStream};
  StandIn rough(problem);
  const Flow flow =
      Flow::identity(prior.dimension())
          .fitted(Pool::of_posterior(probe_half(rough, samples, 0), 0)
                      .training_points(&Probe::log_likelihood),
                  random, {.steps = kBridgeFlowSteps, .device = problem.tensor_device()});
  const Probes draws = probe_half(problem, samples, 1);
  const ArrayXd at_draws = each(draws, &Probe::log_likelihood) +
                           log_prior_ratio(prior, flow.to_latent(positions_of(draws)));
  const Index proposals = problem.values_are_dear() ? kFewProposals : kProposals;
  const ArrayXd at_proposals =
      each(propose(problem, flow, proposals, random), &Probe::log_weight) + std::log(proposals);
  // Rounding can take a draw that lay on a margin beyond it.
  const double least = at_draws.isFinite().select(at_draws, -kNever).minCoeff();
  Measured log_evidence =
      bridge(at_draws.max(least).reshaped(Eigen::AutoSize, samples.chains), at_proposals);
  log_evidence.error = std::hypot(log_evidence.error, prior.allowed_share_error());
  return {log_evidence, stable_fraction(problem.values_are_dear() ? rough : problem, random)};
}

}  // namespace ligeia
