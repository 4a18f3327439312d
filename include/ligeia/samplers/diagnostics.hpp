#pragma once

#include <Eigen/Core>

/// Convergence diagnostics of Vehtari et al. (2021), as ArviZ computes them. `draws` holds one
/// parameter, [draws, chains]. Results are NaN for constant chains or under four draws a chain.
namespace ligeia {

struct Convergence {
  double r_hat = 0;  ///< Rank-normalised and split: the larger of the bulk's and the tails'.
  double ess_bulk = 0;
  double ess_tail = 0;  ///< The lesser for the 5% and 95% quantiles.
};

Convergence diagnose(const Eigen::MatrixXd& draws);

/// The effective sample size for the mean of `draws`.
double effective_sample_size(const Eigen::MatrixXd& draws);

/// Interpolated linearly between order statistics.
double quantile(const Eigen::MatrixXd& draws, double level);

/// The energy Bayesian fraction of missing information of one chain. Under 0.3 it explores badly.
double e_bfmi(const Eigen::VectorXd& energies);

}  // namespace ligeia
