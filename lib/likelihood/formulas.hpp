#pragma once

// Kernels that are compiled at run time read this file too, and have no standard library.
#ifndef __CUDACC_RTC__
#include <cmath>
#endif

/// What the CPU's and the GPU's fused sums do alike: how float64 tables are scaled into float32,
/// and how sums and their adjoints are scaled back.
namespace ligeia::fused {

// NOLINTBEGIN(modernize-avoid-c-arrays,modernize-use-std-numbers)
inline constexpr double kLn2 = 0.69314718055994530942;
inline constexpr double kLog2E = 1.44269504088896340736;

/// Takes the values at t = -1, 0, 1 and 2 to the coefficient of t^power in their cubic.
constexpr double cubic_weight(int power, int node) {
  constexpr double kSixths[4][4]{{0, 6, 0, 0}, {-2, -3, 6, -1}, {3, -6, 3, 0}, {-1, 3, -3, 1}};
  return kSixths[power][node] / 6;
}
// NOLINTEND(modernize-avoid-c-arrays,modernize-use-std-numbers)

/// The base-2 logarithm of no weight at all, and the greatest that a kernel raises 2 to.
inline constexpr float kWeightless = -1e30F;
inline constexpr float kMaxLog2Weight = 120;
/// A group's greatest possible weight is scaled to 2^45, and a sum under 2^-50 counts as zero.
/// Between them, float32 holds the weights' squares.
inline constexpr float kLog2Headroom = 45;
inline constexpr double kLeastSum = 0x1p-50;
/// A table is divided by its greatest value, or by this.
inline constexpr double kLeastScale = 1e-300;
/// Inputs whose magnitudes sum to less keep the kernels' products clear of overflow.
inline constexpr double kModerate = 1e12;

struct Range {
  float low = 0;
  float high = 0;
};

/// The greatest ln c, in base 2, of a group's samples in one distance cell.
struct CellBound {
  unsigned index = 0;
  float top_log2_constant = 0;
};

/// About the greatest that c * R can be in a cell, given the cubic of R. All are base-2 logarithms.
inline float log2_bound(const CellBound& cell, const float* density) {
  return cell.top_log2_constant + density[0] + fmaxf(0, density[1] + density[2] + density[3]);
}

inline float log2_bound(const Range& column, float exponent) {
  return fmaxf(exponent * column.low, exponent * column.high);
}

/// A sample lies at `column * scale + u * shift + bias` nodes along an axis.
struct AxisMap {
  float scale = 0;
  float shift = 0;
  float bias = 0;

  [[nodiscard]] bool is_moderate() const {
    return fabsf(scale) + fabsf(shift) + fabsf(bias) < kModerate;
  }
  bool operator==(const AxisMap&) const = default;
};

/// A sample lies at `ln(u) * scale + bias` nodes along its row of hosts.
struct HostAxis {
  float scale = 0;
  float bias = 0;
  int nodes = 0;  ///< Zero if the group has no hosts.

  /// Just short of the last node, so that a next one exists.
  [[nodiscard]] float last() const { return static_cast<float>(nodes - 1) * (1 - 0x1p-23F); }
};
/// Keeps the logarithm of a shifted u finite.
inline constexpr float kLeastShifted = 1e-9F;

/// `grid` holds the axis's origin and step.
inline AxisMap axis_map(const double* grid, double shift) {
  return {static_cast<float>(1 / grid[1]), static_cast<float>(shift / grid[1]),
          static_cast<float>(-grid[0] / grid[1])};
}

struct Moments {
  double sum = 0;
  double sum_of_squares = 0;

  /// For weights in units of 2^log2_unit.
  [[nodiscard]] double log_sum(double log2_unit) const {
    return log(sum < kLeastSum ? 0 : sum) + log2_unit * kLn2;
  }
  [[nodiscard]] double concentration() const {
    return sum < kLeastSum ? 1 : sum_of_squares / (sum * sum);
  }
};

/// Once a group's weights w are scaled to sum to 1, the adjoint of each is `constant + linear * w`.
struct WeightAdjoint {
  double constant = 0;
  double linear = 0;
};

inline WeightAdjoint weight_adjoint(double concentration, double of_log_sum,
                                    double of_concentration) {
  return {of_log_sum - 2 * of_concentration * concentration, 2 * of_concentration};
}

}  // namespace ligeia::fused
