#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "layout.hpp"

/// The SIMD loops of the fused sum, for one parameter point and one shard, in float32.
namespace ligeia::fused {

/// Copies of the end values on either side of a table's first axis. Each SIMD lane is clamped to
/// its own copy, so that samples outside the table do not queue up to add to one adjoint.
inline constexpr std::size_t kRim = kBlock;

/// Coefficients of 1, t, t^2 and t^3, for a sample's fraction t of its cell.
template <class Real>
using Cubic = std::array<Real, 4>;

template <class Real>
struct CellCubics {
  Cubic<Real> log1p_z{};
  Cubic<Real> log_density{};
};

struct TableAxis {
  const float* column = nullptr;  ///< Null stands for zeros.
  AxisMap map;
  std::size_t nodes = 1;

  bool operator==(const TableAxis&) const = default;
};

/// An exponential table, in base 2: its last value, and the rise from each node to the next.
struct Exponential {
  float log2_last = 0;
  float log2_rise = 0;
};

struct Table {
  Floats values;  ///< At most 1: [rows, second.nodes, stride()].
  TableAxis first;
  TableAxis second;
  const float* rows = nullptr;
  std::optional<Exponential> exponential;  ///< If set, there are no values.

  [[nodiscard]] std::size_t stride() const { return first.nodes + 2 * kRim; }
};

struct Power {
  const float* column = nullptr;
  float exponent = 0;  ///< In base 2.
};

struct ScaledBranch {
  Branch factors;
  float scale = 1;
};
using Weight = std::vector<ScaledBranch>;

struct KernelInput {
  std::vector<CellCubics<float>> cells;  ///< With log_density in base 2.
  std::vector<Power> powers;
  std::vector<Table> tables;
  float max_log1p_z = 0;
  float host_shift = 0;
};

/// Writes the moments of each weight over each chunk to `moments`, [chunks, weights]. A group's
/// weights are multiplied by 2 to the power of its entry in `log2_scales`.
void sum_weights(const Layout& layout, std::span<const Chunk> chunks, const KernelInput& input,
                 std::span<const Weight> weights, std::span<const float> log2_scales,
                 std::span<Moments> moments);

/// The adjoint of a group's scaled weight w is `constant + linear * w`.
struct GroupSeed {
  float log2_scale = 0;
  float constant = 0;
  float linear = 0;
};

struct Adjoints {
  std::vector<CellCubics<double>> cells;  ///< With log_density in base e.
  std::vector<double> exponents;          ///< In base e.
  double host_shift = 0;
  /// For each entry of a table, the adjoints of the value and of the rise to the next value.
  /// Empty for a table that the weight does not use. An Exponential has one such pair, in base e.
  std::vector<Floats> tables;
};

Adjoints pull_back(const Layout& layout, std::span<const Chunk> chunks, const KernelInput& input,
                   const Weight& weight, std::span<const GroupSeed> seeds);

}  // namespace ligeia::fused
