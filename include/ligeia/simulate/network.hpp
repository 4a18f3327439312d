#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace ligeia {

/// A detector's one-sided noise spectrum. It is a power law between its nodes, and the detector is
/// deaf beyond them.
struct NoiseCurve {
  std::vector<double> frequency;  ///< Hz, rising.
  std::vector<double> power;      ///< Strain squared per Hz, positive.

  /// Infinite beyond the nodes.
  [[nodiscard]] double at(double hertz) const;
  /// The integral of f^(-7/3) over the power, from `low` to `high` Hz.
  [[nodiscard]] double inspiral_integral(double low, double high) const;
  /// The mean distance in Mpc at which two stars of 1.4 Msun inspiral with an SNR of 8, from 10 Hz.
  [[nodiscard]] double range() const;
  [[nodiscard]] NoiseCurve with_range(double megaparsecs) const;
};

/// An L-shaped interferometer on the Earth's surface.
struct Location {
  double latitude = 0;   ///< Degrees.
  double longitude = 0;  ///< Degrees east.
  /// The bearings of the x and y arms, in degrees north of east.
  std::array<double, 2> arms{0, 90};
};

struct Detector {
  std::string name;
  Location site;
  NoiseCurve noise;
  double duty = 0.7;  ///< The share of time that it observes, whatever the others do.
};

struct Network {
  static constexpr std::size_t kMaxDetectors = 8;
  std::vector<Detector> detectors;
  double threshold = 12;      ///< On the noisy network SNR, at least 8.
  double min_frequency = 20;  ///< Hz.
};

/// H1, L1, V1 and K1.
const std::map<std::string, Location>& known_sites();
/// As listed in docs/simulate.md.
const std::map<std::string, NoiseCurve>& known_noise_curves();
/// The observing runs O3, O4 and O5.
const std::map<std::string, Network>& known_networks();

}  // namespace ligeia
