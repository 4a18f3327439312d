#pragma once

#include <boost/align/aligned_allocator.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "formulas.hpp"
#include "ligeia/likelihood/weight_form.hpp"

namespace ligeia::fused {

/// Runs are padded to whole blocks, the widest vector that the kernel uses.
inline constexpr std::size_t kBlock = 16;
/// The most samples whose intermediate values the kernel holds at once, in the L1 cache.
inline constexpr std::size_t kChunk = 256;

using Floats = std::vector<float, boost::alignment::aligned_allocator<float, 64>>;

/// Adjacent samples in one distance cell, for which u and ln R are one cubic each.
struct Run {
  std::uint32_t cell = 0;
  std::uint32_t size = 0;
};

/// Adjacent runs of one group.
struct Chunk {
  std::size_t group = 0;
  std::size_t first_sample = 0;
  std::size_t size = 0;
  std::size_t first_run = 0;
  std::size_t run_count = 0;
};

/// What bounds a group's weights, so that they can be scaled into float32's range.
struct Group {
  double log2_offset = 0;        ///< Taken out of the samples' log2_constant.
  std::vector<CellBound> cells;  ///< Of each part in turn.
  std::vector<Range> columns;
  std::shared_ptr<const HostRatios> hosts;
  HostAxis host_axis;
};

/// The samples in float32, sorted by group, part and distance cell. Cell i lies between nodes
/// i + 1 and i + 2.
struct Layout {
  Layout(std::size_t group_count, const GroupSource& source, double distance_step);

  /// The data alone fix the shards, so sums over them in order do not depend on the threads.
  [[nodiscard]] std::size_t shard_count() const;
  [[nodiscard]] std::span<const Chunk> shard(std::size_t index) const;

  std::size_t sample_count = 0;  ///< Without the padding.
  std::vector<double> log_distance_nodes;
  Floats fraction;  ///< A sample's place in its cell, from 0 to 1.
  Floats log2_constant;
  std::vector<Floats> columns;
  Floats host_rows;  ///< Empty if no group has hosts.
  std::vector<Run> runs;
  std::vector<Chunk> chunks;
  std::vector<Group> groups;
};

}  // namespace ligeia::fused
