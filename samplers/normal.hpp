#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>

namespace ligeia {

inline double normal_log_density(double x) {
  return -0.5 * (x * x + std::log(2 * std::numbers::pi));
}

/// At each row of `points`.
inline Eigen::ArrayXd unit_normal_log_density(const Eigen::MatrixXd& points) {
  return static_cast<double>(points.cols()) * normal_log_density(0) -
         points.rowwise().squaredNorm().array() / 2;
}

inline double normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

/// Keeps a probability far enough from 0 and 1 for its quantile to be finite.
inline double inside_unit_interval(double level) { return std::clamp(level, 1e-300, 1 - 0x1p-53); }

inline double normal_quantile(double level) {
  using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * inside_unit_interval(level), InDouble());
}

}  // namespace ligeia
