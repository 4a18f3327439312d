#pragma once

#include <cstdint>
#include <string>

#include "ligeia/samplers/sampler.hpp"

/// Carrying a posterior's draws over to another posterior of the same parameters, by weights.
namespace ligeia {

struct Carried {
  Eigen::ArrayXd log_weights;  ///< Of each draw, up to a constant.
  double ess = 0;              ///< What the weights leave of the draws' least ESS.
  double pareto_k = 0;
  /// The share of the new posterior that lies where the old one is zero, if it was measured.
  double beyond_share = 0;
  std::string obstacle;  ///< Why the weights cannot be trusted, or empty.
};

/// Judges weights by their ESS and their tail. `ess` is the draws' own.
Carried judge_weights(const Eigen::ArrayXd& log_weights, double ess);

/// Weights the draws of `from` to `to`. As weights cannot see where there are no draws, it also
/// looks there: across the new prior, and with short Markov chains on the new posterior. Those
/// evaluate about 2500 points for each parameter. With `same_likelihood`, which covers the margins,
/// the weights need no evaluations.
Carried carry(Problem& from, const Samples& samples, Problem& to, std::uint64_t seed,
              bool same_likelihood = false);

/// As many draws of equal weight as there were.
Samples resampled(const Samples& samples, const Carried& carried, Random random);

/// The exact ln L at each of `points` [B, D], before any margin. Adjacent copies cost nothing.
Eigen::ArrayXd log_likelihoods(Problem& problem, const Eigen::MatrixXd& points);

}  // namespace ligeia
