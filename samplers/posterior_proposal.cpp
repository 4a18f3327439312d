#include "posterior_proposal.hpp"

#include <algorithm>

#include "ligeia/samplers/weights.hpp"

namespace ligeia {
namespace {

/// A refit pays once the ESS to learn from has grown by this factor, and below this efficiency.
constexpr double kGrowth = 1.1;
constexpr double kGoodEnough = 0.7;

constexpr int kTrainingSteps = 500;
/// Learning ends here, which bounds a round's time and a checkpoint's size.
constexpr std::size_t kMaxPool = 250'000;
/// Of the draws, for each guard.
constexpr double kGuardShare = 0.07;

/// The draws that `mixture[origin]` gave, weighted as draws from the whole mixture. They keep their
/// own flow's density: far out, float32 cannot find it again from the position.
Probes within_mixture(Probes probes, const Prior& prior, const std::vector<Pool::Source>& mixture,
                      std::size_t origin) {
  if (probes.empty()) return probes;
  const double surplus = std::log(static_cast<double>(probes.size()) / mixture[origin].draws);
  for (Probe& probe : probes) probe.log_mass += surplus;
  const Eigen::MatrixXd positions = positions_of(probes);
  for (std::size_t i = 0; i < mixture.size(); ++i) {
    if (i != origin) dilute(probes, log_intensities(prior, mixture[i], positions));
  }
  return probes;
}

}  // namespace

PosteriorProposal PosteriorProposal::from_draws(Problem& problem, const Probes& draws,
                                                Eigen::Index count, Random& random) {
  // Neighbours in a chain are alike, so held-out draws could not stop a trained flow overfitting.
  const Flow gaussian =
      Flow::identity(problem.prior().dimension())
          .fitted(Pool::of_posterior(draws, 0).training_points(&Probe::log_likelihood), random,
                  {.steps = 0});
  const Probes batch = propose(problem, gaussian, count, random);
  const double log_evidence = log_sum(each(batch, &Probe::log_weight));
  if (std::isinf(log_evidence)) return {.flow = gaussian};
  PosteriorProposal proposal{.flow = gaussian, .pool = Pool::of_posterior(draws, log_evidence)};
  proposal.pool.add(problem.prior(), gaussian, batch, {&Probe::log_likelihood});
  return proposal;
}

Probes PosteriorProposal::draw(Problem& problem, Eigen::Index count, Random& random) {
  const LogFactor likelihood = [this](const Probe& probe) {
    return power * probe.log_likelihood();
  };
  const WeightedPoints data = pool.training_points(likelihood);
  const double ess = weighted_ess(data.log_weights);
  const bool refit = last_efficiency < kGoodEnough && ess > kGrowth * fitted_ess;
  const Flow next =
      refit ? flow.fitted(data, random, effort(problem, kTrainingSteps, last_efficiency)) : flow;
  // Random counts keep the draws independent, as the error of Z assumes.
  std::vector<Eigen::Index> counts(guards.size() + 1);
  for (Eigen::Index i = 0; i < count; ++i)
    ++counts[std::min(static_cast<std::size_t>(random.uniform() / kGuardShare), guards.size())];
  const Probes own = propose(problem, next, counts.back(), random);
  const double each_guard = kGuardShare * static_cast<double>(count);
  std::vector<Pool::Source> mixture;
  mixture.reserve(counts.size());
  for (const Flow& guard : guards) mixture.push_back({guard, each_guard});
  mixture.push_back(
      {next, static_cast<double>(count) - each_guard * static_cast<double>(guards.size())});
  Probes drawn = within_mixture(own, problem.prior(), mixture, guards.size());
  for (std::size_t i = 0; i < guards.size(); ++i) {
    std::ranges::move(
        within_mixture(propose(problem, guards[i], counts[i], random), problem.prior(), mixture, i),
        std::back_inserter(drawn));
  }

  flow = next;
  if (refit) fitted_ess = ess;
  last_efficiency = weighted_ess(each(drawn, &Probe::log_mass) + each(drawn, likelihood)) /
                    static_cast<double>(count);
  efficiency = std::max(efficiency, last_efficiency);
  if (pool.probes.size() < kMaxPool) pool.add(problem.prior(), flow, own, {likelihood});
  return drawn;
}

}  // namespace ligeia
