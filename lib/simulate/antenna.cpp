#include "antenna.hpp"

#include <Eigen/Geometry>
#include <cmath>
#include <numbers>

#include "constants.hpp"

namespace ligeia {

Antenna::Antenna(const Location& site) {
  constexpr double kEarthMetres = 6.371e6;
  constexpr double kRadians = std::numbers::pi / 180;
  const std::complex<double> round = std::polar(1.0, site.longitude * kRadians);
  const std::complex<double> lift = std::polar(1.0, site.latitude * kRadians);
  const Eigen::Vector3d up(lift.real() * round.real(), lift.real() * round.imag(), lift.imag());
  const Eigen::Vector3d east(-round.imag(), round.real(), 0);
  const auto arm = [&](double bearing) -> Eigen::Vector3d {
    return Eigen::AngleAxisd(bearing * kRadians, up) * east;
  };
  position = up * kEarthMetres / kLightMetres;
  x_arm = arm(site.arms[0]);
  y_arm = arm(site.arms[1]);
}

Wavefront::Wavefront(const Eigen::Vector3d& towards_source)
    : east_(Eigen::Vector3d::UnitZ().cross(towards_source).normalized()),
      south_(east_.cross(towards_source)) {}

double sidereal_angle(double gps_seconds) {
  // Noon of 1 January 2000, and the five leap seconds since.
  constexpr double kEpoch = 630'763'213 + 5;
  const double hours = 18.697374558 + 24.06570982441908 * (gps_seconds - kEpoch) / 86400;
  return std::fmod(hours, 24) * std::numbers::pi / 12;
}

}  // namespace ligeia
