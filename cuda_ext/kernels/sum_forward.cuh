#pragma once

#include "sum_pass.cuh"

// The fused sum. The data alone fix its tiles, and those are added in a fixed order, so the result
// depends neither on the batch nor on how tiles are dealt to blocks.
namespace ligeia::gpu {

/// Tiles and groups both ascend, so their sum tells the pieces apart.
inline Piece& piece(const Work& work, int tile, int group, int sum) {
  return work.at<Piece>(kPieces)[static_cast<long long>(tile + group) * kSumCount + sum];
}

inline float log2_group_scale(const SumArguments& in, const Work& work, int g) {
  const GroupExtent group = in.groups[g];
  float top = fused::kWeightless;
#pragma unroll 8
  for (int b = group.first_bound; b < group.end_bound; ++b) {
    const CellState cell = work.cell(static_cast<int>(in.bounds[b].index));
    const float bound = fused::log2_bound(in.bounds[b], cell.log2_density.values);
    top = cell.log1p_z.values[0] > kMaxLog1pZ ? top : fmaxf(top, bound);
  }
  for_each<kPowerCount>([&]<int P>() {
    constexpr int kColumn = kPowers[P].column - kOwnColumns;
    top += fused::log2_bound(in.ranges[g * (kColumns - kOwnColumns) + kColumn], work.exponent<P>());
  });
  return fused::kLog2Headroom - top;
}

LIGEIA_KERNEL(prepare, SumArguments, kPointThreads, 1) {
  const Work work{own_arena(in.arena)};
  if (on_own_table([&]<int T>() { scale_table<T>(work); })) return;
  fit_cells(work);
  double magnitude = fabs(work.arena[kHostShift]);
  for (int i = thread(); i < kCells + 3; i += kPointThreads) {
    magnitude += fabs(work.arena[kLog1pZ + i]) + fabs(work.arena[kLogDensity + i]);
  }
  for_each<kPowerCount>(
      [&]<int P>() { magnitude += thread() == 0 ? fabsf(work.exponent<P>()) : 0; });
  // Its barriers also make the cells visible to every thread.
  magnitude = fold_block<plus>(magnitude);
  if (thread() == 0) work.point().finite = magnitude < fused::kModerate;
  for (int g = thread(); g < kGroups; g += kPointThreads) {
    work.group(g) = {log2_group_scale(in, work, g)};
  }
}

LIGEIA_KERNEL(pass, SumArguments, kPassThreads, kPassBlocks) {
  const Pass pass(in);
  pass.for_each_tile([&](int tile, Owner owner) {
    Piece own[kSumCount];
    const auto log2_scale = static_cast<float>(pass.work.group(owner.group).log2_scale);
    pass.for_each_sample(tile, owner, log2_scale, [&](const Sample&, const Factors& factors) {
      for_each<kSumCount>([&]<int S>() {
        const float w = pass.weight<S>(factors);
        own[S].sum += w;
        own[S].sum_of_squares = fmaf(w, w, own[S].sum_of_squares);
      });
    });
    const Stretch group(owner.group);
    for_each<kSumCount>([&]<int S>() {
      const Piece total{group.sum(own[S].sum), group.sum(own[S].sum_of_squares)};
      if (group.leads()) piece(pass.work, tile, owner.group, S) = total;
    });
  });
}

/// Every `step`th piece of a group, from its `first`.
inline fused::Moments add_pieces(const Work& work, const GroupExtent& extent, int group, int sum,
                                 int first, int step) {
  fused::Moments total;
#pragma unroll 8
  for (int tile = extent.first_tile + first; tile <= extent.last_tile; tile += step) {
    const Piece part = piece(work, tile, group, sum);
    total.sum += part.sum;
    total.sum_of_squares += part.sum_of_squares;
  }
  return total;
}

template <int S>
void write_sums(const SumArguments& in, const Work& work) {
  bool finite = work.point().finite;
  for (int t = 0; t < kTableCount; ++t) finite = finite && work.table(t).finite;
  const double log2_scale = work.log2_sum_scale<S>();
  const auto write = [&](int g, const fused::Moments& total) {
    constexpr long long kPlace = kSums[S];
    const double log2_unit = in.groups[g].log2_offset + log2_scale - work.group(g).log2_scale;
    work.arena[kPlace + g] = finite ? total.log_sum(log2_unit) : not_a_number();
    work.arena[kPlace + kGroups + g] = finite ? total.concentration() : not_a_number();
  };
  // A thread adds up a small group, and the whole block a large one.
  for (int g = thread(); g < kGroups; g += kPointThreads) {
    const GroupExtent extent = in.groups[g];
    if (extent.is_small()) write(g, add_pieces(work, extent, g, S, 0, 1));
  }
  for (int i = 0; i < kLargeGroups; ++i) {
    const int g = in.large_groups[i];
    const fused::Moments own = add_pieces(work, in.groups[g], g, S, thread(), kPointThreads);
    const fused::Moments total{fold_block<plus>(own.sum), fold_block<plus>(own.sum_of_squares)};
    if (thread() == 0) write(g, total);
  }
}

LIGEIA_KERNEL(finish, SumArguments, kPointThreads, 1) {
  for_each<kSumCount>([&]<int S>() {
    if (block_y() == S) write_sums<S>(in, {own_arena(in.arena)});
  });
}

}  // namespace ligeia::gpu
