#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

namespace ligeia {

/// The density of host galaxies along some lines of sight, over that of a uniform universe. Nodes
/// are even in ln ln(1 + z). It is linear between them, and constant beyond the ends.
struct HostRatios {
  /// The nearest node is never nearer, and no ratio is less.
  static constexpr double kLeastLog1pZ = 2e-4;
  static constexpr float kLeastRatio = 1e-6F;

  double origin = 0;
  double step = 1;
  std::size_t nodes = 2;
  std::vector<float> values;  ///< [rows, nodes].

  [[nodiscard]] std::size_t rows() const { return values.size() / nodes; }
  [[nodiscard]] double log1p_z(std::size_t node) const {
    return std::exp(origin + step * static_cast<double>(node));
  }
};

/// The grid on which a kernel density estimate meets the hosts. It ends beyond z = 20.
inline HostRatios kernel_density_grid() {
  return {.origin = std::log(HostRatios::kLeastLog1pZ), .step = 0.01, .nodes = 976};
}

/// A part of an event's sky map, for a kernel density estimate.
struct SkyPatch {
  double probability = 0;
  std::vector<std::size_t> samples;  ///< Those that stand for it. Patches may share some.
};

}  // namespace ligeia
