#pragma once

#include "probes.hpp"

namespace ligeia {

/// ln(the density that a flow is to learn / the prior's).
using LogFactor = std::function<double(const Probe&)>;

/// Cuts n positive weights back to the root of n times their mean (Ionides 2008).
Eigen::ArrayXd without_outliers(const Eigen::ArrayXd& log_weights);

/// Up to `most` steps of training, and fewer for a flow whose ESS per draw is already high.
inline FlowTraining effort(const Problem& problem, int most, double efficiency) {
  return {.steps = static_cast<int>(most * std::clamp(1.2 - 1.3 * efficiency, 0.2, 1.0)),
          .device = problem.tensor_device()};
}

/// Draws from many proposals, weighted as if from their mixture. A region that only an early, broad
/// proposal reached so keeps its weight, and later flows do not lose it. Flows are fitted to the
/// draws that they then reweight, so a pool can guide a sampler but is not free of bias.
struct Pool {
  struct Source {
    Flow flow;
    double draws = 0;
  };
  Probes probes;
  std::vector<Source> sources;
  /// ln of the number of draws from the prior, and of the number from the posterior over Z.
  double log_prior_draws = kNever;
  double log_posterior_draws = kNever;

  /// Posterior draws that pass, given a rough ln Z.
  static Pool of_posterior(Probes draws, double log_evidence);

  /// Adds the result of propose() with `flow`, and forgets what matters neither to that flow nor to
  /// any of `targets`.
  void add(const Prior& prior, const Flow& flow, Probes batch,
           const std::vector<LogFactor>& targets);

  [[nodiscard]] Eigen::ArrayXd log_weights(const LogFactor& target) const;
  [[nodiscard]] WeightedPoints training_points(const LogFactor& target) const;
};

/// ln(draws * proposal / prior) at the rows of `positions`.
Eigen::ArrayXd log_intensities(const Prior& prior, const Pool::Source& source,
                               const Eigen::MatrixXd& positions);
/// Lowers the masses of `probes` for another source, which could have drawn them too.
void dilute(Probes& probes, const Eigen::ArrayXd& log_intensities);

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Pool::Source, flow, draws)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Pool, probes, sources, log_prior_draws, log_posterior_draws)

}  // namespace ligeia
