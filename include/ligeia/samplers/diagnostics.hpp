#pragma once

#include <Eigen/Core>
#include <array>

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

/// A smooth density on an even grid across the draws, for `ess` effective ones. It is reflected at
/// the ends, which may be a prior's bounds.
struct KernelDensity {
  Eigen::ArrayXd nodes;
  Eigen::ArrayXd density;
};
KernelDensity kernel_density(const Eigen::MatrixXd& draws, double ess);
double mode(const Eigen::MatrixXd& draws, double ess);
/// The shortest interval that holds `share` of the draws. The smooth density places it, since the
/// draws' own shortest one wanders far.
std::array<double, 2> shortest_interval(const Eigen::MatrixXd& draws, double share, double ess);

/// The energy Bayesian fraction of missing information of one chain. Under 0.3 it explores badly.
double e_bfmi(const Eigen::VectorXd& energies);

}  // namespace ligeia
