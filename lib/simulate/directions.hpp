#pragma once

#include <Eigen/Geometry>
#include <cmath>
#include <complex>
#include <numbers>

#include "ligeia/core/random.hpp"

namespace ligeia {

/// Uniform in the unit disc, as a complex number.
inline std::complex<double> draw_in_disc(Random& random) {
  while (true) {
    const std::complex<double> point{2 * random.uniform() - 1, 2 * random.uniform() - 1};
    if (std::norm(point) < 1) return point;
  }
}

/// exp(i angle) of a uniform angle, with no sine to pay for.
inline std::complex<double> draw_turn(Random& random) {
  const std::complex<double> point = draw_in_disc(random);
  return point * point / std::norm(point);
}

/// An isotropic unit vector.
inline Eigen::Vector3d draw_direction(Random& random) {
  const std::complex<double> point = draw_in_disc(random);
  const double stretch = 2 * std::sqrt(1 - std::norm(point));
  return {stretch * point.real(), stretch * point.imag(), 1 - 2 * std::norm(point)};
}

/// A unit vector `angle` radians from `from`, at a random bearing.
inline Eigen::Vector3d step_from(const Eigen::Vector3d& from, double angle, Random& random) {
  const Eigen::Vector3d across = from.unitOrthogonal();
  const double bearing = 2 * std::numbers::pi * random.uniform();
  return std::cos(angle) * from +
         std::sin(angle) * (std::cos(bearing) * across + std::sin(bearing) * from.cross(across));
}

/// The von Mises-Fisher distribution: a Gaussian on the sphere.
struct Blur {
  Eigen::Vector3d centre;
  double sigma = 0;  ///< Radians.

  Eigen::Vector3d draw(Random& random) const {
    const double drop =
        -sigma * sigma * std::log1p(random.uniform() * std::expm1(-2 / (sigma * sigma)));
    return step_from(centre, 2 * std::asin(std::sqrt(drop / 2)), random);
  }
};

}  // namespace ligeia
