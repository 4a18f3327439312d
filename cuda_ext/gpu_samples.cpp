#include "gpu_samples.hpp"

#include <algorithm>
#include <bit>

#include "ligeia/core/error.hpp"

namespace ligeia::gpu {
namespace {

static_assert(kLaneSamples == fused::kBlock);

std::vector<float> in_tiles(const fused::Floats& column, std::int64_t tiles, float padding) {
  std::vector<float> tiled(tiles * kTile, padding);
  for (std::size_t i = 0; i < column.size(); i += kQuad) {
    const std::size_t lane = i % kTile / kLaneSamples;
    const std::size_t turn = i % kLaneSamples / kQuad;
    std::copy_n(&column[i], kQuad, &tiled[i - i % kTile + (turn * kWarp + lane) * kQuad]);
  }
  return tiled;
}

bool has(std::uint64_t columns, std::size_t column) { return (columns >> column & 1) != 0; }

}  // namespace

GpuSamples::GpuSamples(std::shared_ptr<Gpu> gpu, std::shared_ptr<const fused::Layout> layout)
    : gpu_(std::move(gpu)),
      layout_(std::move(layout)),
      tiles_((std::ssize(layout_->fraction) + kTile - 1) / kTile) {
  if (kOwnColumns + layout_->columns.size() > kMaxColumns) {
    throw InputError("on a GPU, samples have at most {} columns", kMaxColumns - kOwnColumns);
  }
}

SumArguments GpuSamples::arguments(std::uint64_t columns) {
  for (std::size_t c = 0; c < kMaxColumns; ++c) {
    if (arguments_.columns[c] != nullptr) columns &= ~(1ULL << c);
  }
  require_room(columns);
  if (arguments_.owners == nullptr) upload_groups();
  std::vector sources{&layout_->fraction, &layout_->log2_constant, &layout_->host_rows};
  for (const fused::Floats& column : layout_->columns) sources.push_back(&column);
  for (std::size_t c = 0; c < sources.size(); ++c) {
    if (!has(columns, c)) continue;
    const float padding = c == kLog2Constant ? fused::kWeightless : 0;
    arguments_.columns[c] = keep(in_tiles(*sources[c], tiles_, padding));
  }
  return arguments_;
}

void GpuSamples::require_room(std::uint64_t columns) const {
  const std::size_t owners = arguments_.owners == nullptr ? kWarp * sizeof(Owner) : 0;
  std::size_t bytes = tiles_ * (std::popcount(columns) * sizeof(float) * kTile + owners);
  for (const fused::Group& group : layout_->groups) {
    if (group.hosts && owners > 0) bytes += group.hosts->values.size() * sizeof(float);
  }
  const Gpu::Properties card = gpu_->properties();
  if (bytes <= card.free_bytes) return;
  throw InputError(
      "the catalogue's {} samples need {:.1f} MB on the GPU, but the {} has {:.1f} MB free; use "
      "fewer samples or injections, or --device cpu",
      layout_->sample_count, static_cast<double>(bytes) / 1e6, card.name,
      static_cast<double>(card.free_bytes) / 1e6);
}

void GpuSamples::upload_groups() {
  std::vector<GroupExtent> groups;
  std::vector<fused::CellBound> bounds;
  std::vector<fused::Range> ranges;
  std::vector<GroupHosts> hosts;
  for (const fused::Group& group : layout_->groups) {
    hosts.push_back({group.hosts ? keep(group.hosts->values) : nullptr, group.host_axis});
    groups.push_back({.log2_offset = group.log2_offset,
                      .first_tile = static_cast<int>(tiles_),
                      .first_bound = static_cast<int>(bounds.size()),
                      .end_bound = static_cast<int>(bounds.size() + group.cells.size())});
    std::ranges::copy(group.cells, std::back_inserter(bounds));
    std::ranges::copy(group.columns, std::back_inserter(ranges));
  }
  std::vector<Owner> owners;
  for (const fused::Chunk& chunk : layout_->chunks) {
    GroupExtent& group = groups[chunk.group];
    group.first_tile = std::min(group.first_tile, static_cast<int>(chunk.first_sample / kTile));
    group.last_tile = static_cast<int>((chunk.first_sample + chunk.size - 1) / kTile);
    for (const fused::Run& run :
         std::span(layout_->runs).subspan(chunk.first_run, chunk.run_count)) {
      owners.insert(owners.end(), run.size / kLaneSamples,
                    {.group = static_cast<int>(chunk.group), .cell = static_cast<int>(run.cell)});
    }
  }
  owners.resize(tiles_ * kWarp, Owner(owners.back()));
  std::vector<int> large;
  for (int g = 0; g < std::ssize(groups); ++g) {
    if (!groups[g].is_small()) large.push_back(g);
  }
  large_groups_ = std::ssize(large);
  arguments_.owners = keep(owners);
  arguments_.groups = keep(groups);
  arguments_.large_groups = keep(large);
  arguments_.bounds = keep(bounds);
  arguments_.ranges = keep(ranges);
  arguments_.hosts = keep(hosts);
}

}  // namespace ligeia::gpu
