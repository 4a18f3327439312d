#pragma once

#include "pool.hpp"

namespace ligeia {

/// A flow that learns the posterior from its own weighted draws, a batch at a time.
struct PosteriorProposal {
  Flow flow;
  /// Wider flows, which give a few of the draws and so cover the tails that it has yet to learn.
  std::vector<Flow> guards;
  Pool pool;
  /// The flow learns the prior times this power of L.
  double power = 1;
  /// The best ESS per draw that a batch has had, and the last one's.
  double efficiency = 0;
  double last_efficiency = 0;
  /// The ESS of what the flow was last fitted to.
  double fitted_ess = 0;

  /// From posterior draws, such as Markov chains'. It evaluates `count` points for a rough ln Z.
  static PosteriorProposal from_draws(Problem& problem, const Probes& draws, Eigen::Index count,
                                      Random& random);

  void aim_at(double new_power) {
    power = new_power;
    efficiency = last_efficiency = fitted_ess = 0;
  }

  /// Refits the flow if that could gain much, and returns `count` fresh draws from it. If it
  /// throws, nothing has changed.
  Probes draw(Problem& problem, Eigen::Index count, Random& random);
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PosteriorProposal, flow, guards, pool, power, efficiency,
                                   last_efficiency, fitted_ess)

}  // namespace ligeia
