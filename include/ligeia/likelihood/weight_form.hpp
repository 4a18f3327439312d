#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "ligeia/data/hosts.hpp"

namespace ligeia {

/// A group's samples, or a part of them, as the fused sum takes them: vectors of one length.
struct SampleColumns {
  std::vector<double> log_distance;  ///< ln(D / Mpc).
  std::vector<double> log_constant;  ///< ln c.
  /// One that no form will read may be empty, if it is so in every group.
  std::vector<std::vector<double>> columns;
  /// If set, each weight has the factor H: its row of these, at u + WeightTables::host_shift.
  std::shared_ptr<const HostRatios> hosts;
  std::vector<std::uint32_t> host_rows;
  bool is_last = true;  ///< Of its group's parts.
};
/// The part of a group that begins at its sample `first`. Parts bound the memory of float64 copies.
using GroupSource = std::function<SampleColumns(std::size_t group, std::size_t first)>;

/// The coordinate `column + shift * u` of a sample, where u = ln(1 + z). For example, a column of
/// ln m_det with a shift of -1 is the source-frame ln m, and no column with a shift of 1 is u.
struct Coordinate {
  std::optional<std::size_t> column;
  double shift = 0;
};

/// A table that is interpolated linearly along one or two axes, and constant beyond their ends.
struct Factor {
  std::vector<Coordinate> axes;
  /// A column of whole numbers that picks one of several tables, such as a sky pixel's.
  std::optional<std::size_t> row_column;
  /// Promises one unshifted axis, and values whose logarithm is linear along it. They may then be
  /// computed from the last two, in place of a lookup.
  bool exponential = false;
};

/// A product of factors, by their indices.
using Branch = std::vector<std::size_t>;
inline constexpr std::size_t kMaxBranchFactors = 8;

/// How a sample's weight is put together:
///
///     w = c * R(D) * H * exp(sum of exponent * column) * (sum over branches of their factors)
struct WeightForm {
  std::vector<std::size_t> powers;  ///< The columns that have an exponent.
  std::vector<Factor> factors;
  /// Each entry lists the branches of one weight. One pass over the samples serves them all.
  std::vector<std::vector<Branch>> sums;
  /// Samples beyond this u weigh nothing.
  double max_log1p_z = std::numeric_limits<float>::max();
};

}  // namespace ligeia
