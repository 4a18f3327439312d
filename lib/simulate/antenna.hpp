#pragma once

#include <Eigen/Core>
#include <complex>

#include "ligeia/simulate/network.hpp"

namespace ligeia {

/// Vectors are fixed to the Earth, with z to its north pole and x to longitude 0.
struct Antenna {
  explicit Antenna(const Location& site);

  Eigen::Vector3d position;  ///< Light seconds.
  Eigen::Vector3d x_arm;
  Eigen::Vector3d y_arm;
};

/// A wave from one direction, with a polarisation angle of 0 in LAL's convention.
class Wavefront {
 public:
  explicit Wavefront(const Eigen::Vector3d& towards_source);

  /// F+ + i Fx. A polarisation angle psi multiplies it by exp(-2 i psi).
  [[nodiscard]] std::complex<double> pattern(const Antenna& antenna) const {
    const auto stretch = [&](const Eigen::Vector3d& arm) {
      const std::complex<double> along{arm.dot(east_), arm.dot(south_)};
      return along * along;
    };
    return (stretch(antenna.x_arm) - stretch(antenna.y_arm)) / 2.0;
  }

 private:
  Eigen::Vector3d east_;
  Eigen::Vector3d south_;
};

/// The Greenwich mean sidereal time, in radians, of a GPS time after 2016.
double sidereal_angle(double gps_seconds);

}  // namespace ligeia
