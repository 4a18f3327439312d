#include "layout.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <stdexcept>

namespace ligeia::fused {
namespace {

constexpr std::size_t kLeastShardChunks = 64;
constexpr std::size_t kMaxShards = 256;

std::size_t whole_blocks(std::size_t count) { return (count + kBlock - 1) / kBlock * kBlock; }

std::vector<bool> given_columns(const SampleColumns& samples) {
  std::vector<bool> given(samples.columns.size());
  for (std::size_t c = 0; c < given.size(); ++c) given[c] = !samples.columns[c].empty();
  return given;
}

void check(const SampleColumns& samples, const std::vector<bool>& given) {
  const auto sound = [&](const std::vector<double>& column) {
    return column.size() == samples.log_distance.size() &&
           std::ranges::all_of(column, [](double value) { return std::isfinite(value); });
  };
  if (samples.log_distance.empty() || given_columns(samples) != given ||
      !sound(samples.log_distance) || !sound(samples.log_constant) ||
      !std::ranges::all_of(samples.columns,
                           [&](const auto& one) { return one.empty() || sound(one); })) {
    throw std::invalid_argument("FusedSum: each group needs the same finite, non-empty columns");
  }
  if (!samples.hosts) return;
  const HostRatios& hosts = *samples.hosts;
  if (samples.host_rows.size() != samples.log_distance.size() || hosts.nodes < 2 ||
      hosts.values.size() > std::numeric_limits<std::int32_t>::max() ||
      std::ranges::max(samples.host_rows) >= std::min<std::size_t>(hosts.rows(), 1 << 24)) {
    throw std::invalid_argument("FusedSum: each sample needs one of its hosts' rows");
  }
}

template <class Action>
void for_each_part(const GroupSource& source, std::size_t group, const Action& action) {
  for (std::size_t first = 0;;) {
    const SampleColumns part = source(group, first);
    action(part);
    if (part.is_last) return;
    first += part.log_distance.size();
  }
}

/// Widens a group's bounds to hold a part of it.
void bound(Group& group, const SampleColumns& samples) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  if (group.columns.empty()) group.columns.assign(samples.columns.size(), {kInfinity, -kInfinity});
  group.log2_offset =
      std::max(group.log2_offset, std::ranges::max(samples.log_constant) * std::numbers::log2e);
  for (std::size_t c = 0; c < group.columns.size(); ++c) {
    if (samples.columns[c].empty()) continue;
    const auto [low, high] = std::ranges::minmax(samples.columns[c]);
    Range& range = group.columns[c];
    range = {std::min(range.low, static_cast<float>(low)),
             std::max(range.high, static_cast<float>(high))};
  }
  if (const auto& hosts = group.hosts = samples.hosts) {
    group.host_axis = {static_cast<float>(1 / hosts->step),
                       static_cast<float>(-hosts->origin / hosts->step),
                       static_cast<int>(hosts->nodes)};
  }
}

/// Cuts `size` samples of a group into runs and chunks.
void append_runs(Layout& layout, std::size_t group, std::uint32_t cell, std::size_t size) {
  auto& chunks = layout.chunks;
  while (size > 0) {
    if (chunks.empty() || chunks.back().group != group || chunks.back().size == kChunk) {
      const std::size_t start =
          chunks.empty() ? 0 : chunks.back().first_sample + chunks.back().size;
      chunks.push_back({.group = group, .first_sample = start, .first_run = layout.runs.size()});
    }
    const std::size_t taken = std::min(size, kChunk - chunks.back().size);
    layout.runs.push_back({.cell = cell, .size = static_cast<std::uint32_t>(taken)});
    chunks.back().size += taken;
    ++chunks.back().run_count;
    size -= taken;
  }
}

void append_part(Layout& layout, std::size_t index, const SampleColumns& samples, double first_edge,
                 double step, bool any_hosts) {
  Group& group = layout.groups[index];
  const float top_log2_ratio = group.hosts ? std::log2(std::ranges::max(group.hosts->values)) : 0;
  const auto position = [&](std::size_t i) { return samples.log_distance[i] / step - first_edge; };
  std::map<std::uint32_t, std::vector<std::size_t>> members;
  for (std::size_t i = 0; i < samples.log_distance.size(); ++i) {
    members[static_cast<std::uint32_t>(position(i))].push_back(i);
  }
  for (const auto& [cell, indices] : members) {
    const std::size_t padded = whole_blocks(indices.size());
    float top = kWeightless;
    for (std::size_t slot = 0; slot < padded; ++slot) {
      const std::size_t i = indices[slot % indices.size()];
      const auto constant =
          static_cast<float>(samples.log_constant[i] * std::numbers::log2e - group.log2_offset);
      top = std::max(top, constant);
      layout.log2_constant.push_back(slot < indices.size() ? constant : kWeightless);
      layout.fraction.push_back(static_cast<float>(position(i) - cell));
      if (any_hosts)
        layout.host_rows.push_back(samples.hosts ? static_cast<float>(samples.host_rows[i]) : 0);
      for (std::size_t c = 0; c < layout.columns.size(); ++c) {
        if (!samples.columns[c].empty())
          layout.columns[c].push_back(static_cast<float>(samples.columns[c][i]));
      }
    }
    group.cells.push_back({.index = cell, .top_log2_constant = top + top_log2_ratio});
    append_runs(layout, index, cell, padded);
  }
}

}  // namespace

Layout::Layout(std::size_t group_count, const GroupSource& source, double distance_step) {
  if (group_count == 0) throw std::invalid_argument("FusedSum: there are no groups");
  double first_edge = std::numeric_limits<double>::infinity();
  double last_edge = -first_edge;
  std::size_t capacity = 0;
  bool any_hosts = false;
  std::vector<bool> given;
  groups.resize(group_count, {.log2_offset = std::numeric_limits<double>::lowest()});
  for (std::size_t g = 0; g < group_count; ++g) {
    for_each_part(source, g, [&](const SampleColumns& samples) {
      if (sample_count == 0) given = given_columns(samples);
      check(samples, given);
      bound(groups[g], samples);
      any_hosts = any_hosts || samples.hosts;
      const auto [low, high] = std::ranges::minmax(samples.log_distance);
      first_edge = std::min(first_edge, std::floor(low / distance_step));
      last_edge = std::max(last_edge, std::floor(high / distance_step) + 2);
      const std::size_t count = samples.log_distance.size();
      const auto cells = static_cast<std::size_t>((high - low) / distance_step) + 2;
      sample_count += count;
      capacity += count + kBlock * std::min(count, cells);
    });
  }
  for (int node = -1; first_edge + node <= last_edge + 1; ++node) {
    log_distance_nodes.push_back((first_edge + node) * distance_step);
  }
  fraction.reserve(capacity);
  log2_constant.reserve(capacity);
  if (any_hosts) host_rows.reserve(capacity);
  for (const bool is_given : given) columns.emplace_back().reserve(is_given ? capacity : 0);
  for (std::size_t g = 0; g < group_count; ++g) {
    for_each_part(source, g, [&](const SampleColumns& samples) {
      append_part(*this, g, samples, first_edge, distance_step, any_hosts);
    });
  }
}

std::size_t Layout::shard_count() const {
  // A shard also clears and adds up its own adjoint tables, so their number grows slowly.
  const std::size_t most = chunks.size() / kLeastShardChunks;
  const double wanted = 2 * std::sqrt(static_cast<double>(most));
  return std::clamp<std::size_t>(2 * static_cast<std::size_t>(wanted), 1, kMaxShards);
}

std::span<const Chunk> Layout::shard(std::size_t index) const {
  const std::size_t first = chunks.size() * index / shard_count();
  return std::span(chunks).subspan(first, chunks.size() * (index + 1) / shard_count() - first);
}

}  // namespace ligeia::fused
