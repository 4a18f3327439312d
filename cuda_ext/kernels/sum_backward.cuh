#pragma once

#include "sum_pass.cuh"

// The backward pass of one sum. Adjoints are added as 64-bit integers, whose sum has no order.
//
// A node's adjoint spans as many powers of ten as its table does. Times the node's value, it is at
// most a sample's share of the seed, so that product is what is added up.
namespace ligeia::gpu {

/// A sample of average weight adds about this many quanta.
inline constexpr double kQuantaEach = 0x1p21;
/// The totals of cells and exponents count in larger units, since slopes make them large.
inline constexpr float kCoarse = 256;
/// Stands in for a node's value of zero, whose adjoint would otherwise be lost.
inline constexpr float kZeroNode = 0x1p-12F;
/// Only a node of zero can be given more.
inline constexpr float kMaxQuanta = 0x1p53F;
/// Of each cell: the adjoints of its two cubics, of the exponents and of the hosts' shift.
inline constexpr int kCellTotals = 2 * kQuad + kPowerCount + (kHasHosts ? 1 : 0);

using Total = unsigned long long;

__forceinline__ float node_unit(float value) { return value > 0 ? value : kZeroNode; }

__forceinline__ long long whole(float quanta) {
  return __float2ll_rn(fminf(fmaxf(quanta, -kMaxQuanta), kMaxQuanta));
}

__forceinline__ void add_to(Total& total, long long quanta) {
  if (quanta != 0) atomicAdd(&total, static_cast<Total>(quanta));
}

/// A block's own 32-bit totals follow the tables in shared memory.
template <int T>
__forceinline__ int* block_totals() {
  constexpr int kFirst = kSharedFloats + kTables[T].shared;
  return reinterpret_cast<int*>(dynamic_shared + kFirst);
}

/// Adds to the totals of a Lookup's corners. Shared memory adds only 32 bits quickly, so what
/// overflows there goes to the full totals.
template <int T, int Corners>
__forceinline__ void deposit(const Work& work, int index, const float (&quanta)[Corners]) {
  constexpr TableForm form = kTables[T];
  constexpr int kStride = form.stride();
  const auto node = [&](int corner) { return index + corner % 2 + corner / 2 * kStride; };
  int before[Corners]{};
  int after[Corners]{};
  if constexpr (form.shared >= 0) {
    int wrapped = 0;
    float greatest = 0;
    for_each<Corners>([&]<int C>() {
      const int added = __float2int_rn(quanta[C]);
      before[C] = atomicAdd(block_totals<T>() + node(C), added);
      after[C] = static_cast<int>(static_cast<unsigned>(before[C]) + added);
      wrapped |= (before[C] ^ after[C]) & (added ^ after[C]);
      greatest = fmaxf(greatest, fabsf(quanta[C]));
    });
    if (wrapped >= 0 && greatest < 0x1p31F) return;
  }
  auto* totals = work.at<Total>(form.totals);
  for_each<Corners>(
      [&]<int C>() { add_to(totals[node(C)], whole(quanta[C]) - after[C] + before[C]); });
}

/// `pull` is the weight's derivative by the table's value. It is multiplied by `adjoint` last,
/// since that product alone could overflow.
template <int T>
__forceinline__ void scatter(const Work& work, const Lookup& at, float pull, float adjoint) {
  constexpr int kCorners = kTables[T].second.nodes > 1 ? 4 : 2;
  float quanta[kCorners];
  for_each<kCorners>([&]<int C>() {
    float share = pull * (C % 2 == 0 ? 1 - at.fraction : at.fraction);
    if constexpr (kCorners == 4) share *= C < 2 ? 1 - at.second_fraction : at.second_fraction;
    quanta[C] = share * node_unit(at.corners[C]) * adjoint;
  });
  deposit<T>(work, at.index, quanta);
}

inline void seed_groups(const SumArguments& in, const Work& work) {
  constexpr long long kPlace = kSums[0];
  const double* sums = work.arena + kPlace;
  const double* adjoints = work.arena + kAdjoints;
  const auto seed = [&](int g) {
    if (!(fabs(sums[g]) < infinity())) return fused::WeightAdjoint{};
    return fused::weight_adjoint(sums[kGroups + g], adjoints[g], adjoints[kGroups + g]);
  };
  double magnitude = 0;
  for (int g = thread(); g < kGroups; g += kPointThreads) {
    const auto [constant, linear] = seed(g);
    magnitude += fabs(constant) + (linear != 0 ? fabs(linear) * sums[kGroups + g] : 0);
  }
  const double quantum = fold_block<plus>(magnitude) / (kQuantaEach * kTiles * kTile);
  if (thread() == 0) work.point().quantum = quantum;
  // A quantum that is not finite spoils the gradients by itself, so the pass is spared.
  const bool sound = quantum > 0 && quantum < infinity();
  for (int g = thread(); g < kGroups; g += kPointThreads) {
    const auto [constant, linear] = seed(g);
    work.group(g) = {in.groups[g].log2_offset - sums[g] * fused::kLog2E,
                     sound ? static_cast<float>(constant / quantum) : 0,
                     sound ? static_cast<float>(linear / quantum) : 0};
  }
}

inline void clear(Total* totals, int count) {
  for (int i = thread(); i < count; i += kPointThreads) totals[i] = 0;
}

LIGEIA_KERNEL(prepare, SumArguments, kPointThreads, 1) {
  const Work work{own_arena(in.arena)};
  const auto prepare_table = [&]<int T>() {
    constexpr TableForm form = kTables[T];
    if constexpr (form.used) {
      clear(work.at<Total>(form.totals), form.size());
      scale_table<T>(work);
    }
  };
  if (on_own_table(prepare_table)) return;
  clear(work.at<Total>(kCellAdjoints), kCells * kCellTotals);
  fit_cells(work);
  seed_groups(in, work);
}

/// Adds one sample's adjoints to the tables' totals, and to `of_cell`.
__forceinline__ void pull_back(const Pass& pass, const GroupState& seed, const Sample& sample,
                               const Factors& factors, float (&of_cell)[kCellTotals]) {
  const float w = pass.weight<0>(factors);
  const float adjoint = fmaf(seed.linear, w, seed.constant);
  float slope = -0.0F;
  for_each<kTableCount>([&]<int T>() {
    constexpr TableForm form = kTables[T];
    if constexpr (form.used) {
      const float pull = pass.weight<0, T>(factors);
      scatter<T>(pass.work, factors.tables[T], pull, adjoint);
      if constexpr (form.first.shift != 0 || form.second.shift != 0) {
        slope = fmaf(pull, factors.tables[T].slope, slope);
      }
    }
  });
  float of_log1p_z = adjoint * slope;
  const float of_log_weight = adjoint * w;
  if constexpr (kHasHosts) {
    of_log1p_z += of_log_weight * factors.host_slope;
    of_cell[kCellTotals - 1] += of_log_weight * factors.host_slope;
  }
  float power = 1;
  for_each<kQuad>([&]<int K>() {
    of_cell[K] = fmaf(of_log1p_z, power, of_cell[K]);
    of_cell[kQuad + K] = fmaf(of_log_weight, power, of_cell[kQuad + K]);
    power *= sample.get<kFraction>();
  });
  for_each<kPowerCount>(
      [&]<int P>() { of_cell[2 * kQuad + P] += of_log_weight * sample.get<kPowers[P].column>(); });
}

LIGEIA_KERNEL(pass, SumArguments, kPassThreads, kPassBlocks) {
  for (int i = thread(); i < kSharedFloats; i += kPassThreads) {
    reinterpret_cast<int*>(dynamic_shared)[kSharedFloats + i] = 0;
  }
  const Pass pass(in);
  const Work& work = pass.work;
  const double log2_sum_scale = work.log2_sum_scale<0>();
  pass.for_each_tile([&](int tile, Owner owner) {
    const GroupState seed = work.group(owner.group);
    float of_cell[kCellTotals]{};
    if (seed.constant != 0 || seed.linear != 0) {
      pass.for_each_sample(tile, owner, static_cast<float>(seed.log2_scale + log2_sum_scale),
                           [&](const Sample& sample, const Factors& factors) {
                             pull_back(pass, seed, sample, factors, of_cell);
                           });
    }
    const Stretch cell(owner.cell);
    for_each<kCellTotals>([&]<int K>() { of_cell[K] = cell.sum(of_cell[K]); });
    if (!cell.leads()) return;
    Total* totals =
        work.at<Total>(kCellAdjoints) + static_cast<long long>(owner.cell) * kCellTotals;
    for_each<kCellTotals>([&]<int K>() { add_to(totals[K], whole(of_cell[K] / kCoarse)); });
  });
  __syncthreads();
  for_each<kTableCount>([&]<int T>() {
    constexpr TableForm form = kTables[T];
    if constexpr (form.shared >= 0) {
      for (int i = thread(); i < form.size(); i += kPassThreads) {
        add_to(work.at<Total>(form.totals)[i], block_totals<T>()[i]);
      }
    }
  });
}

template <int T>
void write_table_gradient(const Work& work) {
  constexpr TableForm form = kTables[T];
  constexpr int kNodes = form.first.nodes;
  for (int i = thread(); i < form.lines * kNodes; i += kPointThreads) {
    double gradient = 0;
    if constexpr (form.used) {
      const int node = i % kNodes;
      const int index = i / kNodes * form.stride() + kRim + node;
      const long long* totals = work.at<long long>(form.totals) + index;
      auto total = static_cast<double>(*totals);
      if (node == 0) for_each<kRim>([&]<int K>() { total += totals[-1 - K]; });
      if (node == kNodes - 1) for_each<kRim>([&]<int K>() { total += totals[1 + K]; });
      const double unit = total != 0 ? node_unit(work.at<float>(form.scaled)[index]) : 1;
      gradient = total * work.point().quantum / unit / (total != 0 ? work.table(T).scale : 1);
    }
    work.arena[form.gradient + i] = gradient;
  }
}

LIGEIA_KERNEL(finish, SumArguments, kPointThreads, 1) {
  const Work work{own_arena(in.arena)};
  if (on_own_table([&]<int T>() { write_table_gradient<T>(work); })) return;
  const auto total = [&](int cell, int k) {
    if (cell < 0 || cell >= kCells) return 0.0;
    const long long quanta = work.at<long long>(kCellAdjoints)[cell * kCellTotals + k];
    return static_cast<double>(quanta) * kCoarse * work.point().quantum;
  };
  for (int node = thread(); node < kCells + 3; node += kPointThreads) {
    double of_log1p_z = 0;
    double of_log_density = 0;
    for_each<kQuad * kQuad>([&]<int I>() {
      constexpr double kWeight = fused::cubic_weight(I / kQuad, I % kQuad);
      of_log1p_z += kWeight * total(node - I % kQuad, I / kQuad);
      of_log_density += kWeight * total(node - I % kQuad, kQuad + I / kQuad);
    });
    work.arena[kLog1pZGradient + node] = of_log1p_z;
    work.arena[kLogDensityGradient + node] = of_log_density;
  }
  const auto write_total = [&](int k, long long place) {
    double own = 0;
    for (int cell = thread(); k < kCellTotals && cell < kCells; cell += kPointThreads)
      own += total(cell, k);
    const double gradient = fold_block<plus>(own);
    if (thread() == 0) work.arena[place] = gradient;
  };
  for_each<kPowerCount>([&]<int P>() {
    constexpr PowerForm power = kPowers[P];
    write_total(2 * kQuad + P, power.gradient);
  });
  write_total(2 * kQuad + kPowerCount, kHostShiftGradient);
}

}  // namespace ligeia::gpu
