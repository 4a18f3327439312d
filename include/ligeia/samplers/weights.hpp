#pragma once

#include <Eigen/Core>
#include <vector>

#include "ligeia/core/random.hpp"

/// Importance weights, given as logarithms up to a constant. Minus infinity is a weight of zero.
namespace ligeia {

double log_sum(double a, double b);
double log_sum(const Eigen::ArrayXd& logs);

/// The weights themselves, summing to 1. At least one must be positive.
Eigen::ArrayXd normalised(const Eigen::ArrayXd& log_weights);

/// Kish's effective sample size; zero if no weight is positive.
double weighted_ess(const Eigen::ArrayXd& log_weights);

/// `count` indices in proportion to the weights, by systematic resampling, in rising order.
std::vector<Eigen::Index> resample(const Eigen::ArrayXd& log_weights, Eigen::Index count,
                                   Random& random);

/// The shape of the weights' upper tail (Vehtari et al. 2024). Over 0.7, their mean is unreliable.
/// NaN for fewer than 25 positive weights.
double pareto_k(const Eigen::ArrayXd& log_weights);

/// The largest weight's share of the sum of their squares.
double largest_share(const Eigen::ArrayXd& log_weights);

/// A heavy tail is harmless while no single weight matters.
inline bool tail_is_safe(double pareto_k, double largest_share) {
  return pareto_k < 0.7 || largest_share < 0.01;
}

}  // namespace ligeia
