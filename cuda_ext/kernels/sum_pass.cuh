#pragma once

#include "sum_tables.cuh"

// What both passes over the samples do: walk the tiles, look tables up and put weights together.
namespace ligeia::gpu {

inline constexpr int kPassBlocks = kMostBlocks > kRoom ? kMostBlocks - kRoom : 1;
inline constexpr bool kHasHosts = (kUsedColumns >> kHostRow & 1) != 0;

struct Sample {
  float columns[kColumns];

  template <int Column>
  [[nodiscard]] float get() const {
    if constexpr (Column == kNoColumn) {
      return 0;
    } else {
      return columns[Column];
    }
  }
};

/// A sample's place in a table. The corners are the two nodes of the first axis, on the nearer and
/// then on the farther line of the second.
struct Lookup {
  int index;
  float fraction;
  float second_fraction;
  float corners[4];
  float value;
  float slope;  ///< d value / du.
};

/// One sample's factors.
struct Factors {
  float common;      ///< The part of the weight outside the sum over branches.
  float host_slope;  ///< d ln H / du.
  Lookup tables[kTableCount];
};

__forceinline__ float cubic(const Quad& c, float t) {
  return fmaf(t, fmaf(t, fmaf(t, c.values[3], c.values[2]), c.values[1]), c.values[0]);
}

/// Returns the whole part of `position`, from 0 to 2^23, and leaves the rest in it.
__forceinline__ int split(float& position) {
  constexpr float kRounder = 0x1p23F;
  const float rounded = __fadd_rd(position, kRounder);
  position -= rounded - kRounder;
  return __float_as_int(rounded) - __float_as_int(kRounder);
}

/// A point's tables as one thread of a pass holds them. All threads construct it together.
class Pass {
 public:
  __forceinline__ explicit Pass(const SumArguments& in)
      : work{own_arena(in.arena)},
        in_(in),
        host_shift_(static_cast<float>(work.arena[kHostShift])) {
    for_each<kTableCount>([&]<int T>() {
      constexpr TableForm form = kTables[T];
      if constexpr (form.used) {
        first_[T] = work.table(T).first;
        first_[T].bias += kRim;
        second_[T] = work.table(T).second;
      }
      if constexpr (form.shared >= 0) {
        auto* copy = reinterpret_cast<Quad*>(dynamic_shared + form.shared);
#pragma unroll 4
        for (int i = thread(); i * kQuad < form.size(); i += kPassThreads) {
          copy[i] = work.at<Quad>(form.scaled)[i];
        }
      }
    });
    for_each<kPowerCount>([&]<int P>() { exponents_[P] = work.exponent<P>(); });
    for_each<kBranchCount>([&]<int B>() {
      constexpr int kSum = kBranches[B].sum;
      const double gap = work.log2_branch_scale<B>() - work.log2_sum_scale<kSum>();
      scales_[B] = kBranchCount == kSumCount ? 1 : exp2f(static_cast<float>(gap));
    });
    __syncthreads();
  }

  /// Calls `action(tile, owner)` for this warp's share of the tiles.
  template <class Action>
  __forceinline__ void for_each_tile(const Action& action) const {
    constexpr int kWarps = kPassThreads / kWarp;
    for (int tile = block_y() * kWarps + warp(); tile < kTiles;
         tile += static_cast<int>(gridDim.y) * kWarps) {
      action(tile, in_.owners[tile * kWarp + lane()]);
    }
  }

  /// Calls `action(sample, factors)` for this lane's samples of a tile.
  template <class Action>
  __forceinline__ void for_each_sample(int tile, Owner owner, float log2_scale,
                                       const Action& action) const {
    CellState cubics = work.cell(owner.cell);
    const GroupHosts hosts = kHasHosts ? in_.hosts[owner.group] : GroupHosts{};
    cubics.log2_density.values[0] += log2_scale;
    const long long first = static_cast<long long>(tile) * (kTile / kQuad) + lane();
#pragma unroll 1
    for (int turn = 0; turn < kLaneSamples / kQuad; ++turn) {
      Quad quads[kColumns]{};
      for_each<kColumns>([&]<int C>() {
        if constexpr ((kUsedColumns >> C & 1) != 0) {
          quads[C] = reinterpret_cast<const Quad*>(in_.columns[C])[first + 1LL * turn * kWarp];
        }
      });
      for_each<kQuad>([&]<int I>() {
        Sample sample;
        for_each<kColumns>([&]<int C>() { sample.columns[C] = quads[C].values[I]; });
        action(sample, factors(sample, cubics, hosts));
      });
    }
  }

  /// The weight in sum S or, if Without names a table, its derivative by that table's value.
  template <int S, int Without = -1>
  [[nodiscard]] __forceinline__ float weight(const Factors& factors) const {
    float total = -0.0F;  // Adding to this is no operation at all.
    for_each<kBranchCount>([&]<int B>() {
      if constexpr (kBranches[B].sum == S && (Without < 0 || kBranches[B].has(Without))) {
        float product = factors.common;
        for_each<kTableCount>([&]<int T>() {
          if constexpr (kBranches[B].has(T) && T != Without) product *= factors.tables[T].value;
        });
        total += product * scales_[B];
      }
    });
    return total;
  }

  const Work work;

 private:
  [[nodiscard]] __forceinline__ Factors factors(const Sample& sample, const CellState& cell,
                                                const GroupHosts& hosts) const {
    const float u = cubic(cell.log1p_z, sample.get<kFraction>());
    float power = sample.get<kLog2Constant>();
    for_each<kPowerCount>(
        [&]<int P>() { power = fmaf(exponents_[P], sample.get<kPowers[P].column>(), power); });
    power += cubic(cell.log2_density, sample.get<kFraction>());
    Factors factors;
    factors.common = u > kMaxLog1pZ ? 0 : exp2f(fminf(power, fused::kMaxLog2Weight));
    factors.host_slope = 0;
    if (kHasHosts && hosts.axis.nodes > 0) weigh_by_hosts(hosts, sample, u, factors);
    for_each<kTableCount>([&]<int T>() {
      if constexpr (kTables[T].used) factors.tables[T] = look_up<T>(sample, u);
    });
    return factors;
  }

  __forceinline__ void weigh_by_hosts(const GroupHosts& hosts, const Sample& sample, float u,
                                      Factors& factors) const {
    const float shifted = fmaxf(u + host_shift_, fused::kLeastShifted);
    const float free = fmaf(logf(shifted), hosts.axis.scale, hosts.axis.bias);
    float fraction = fminf(fmaxf(free, 0), hosts.axis.last());
    const bool inside = fraction == free;
    const int index = static_cast<int>(sample.get<kHostRow>()) * hosts.axis.nodes + split(fraction);
    const float rise = hosts.values[index + 1] - hosts.values[index];
    const float value = fmaf(rise, fraction, hosts.values[index]);
    factors.common *= value;
    if (inside && value > 0) factors.host_slope = rise * hosts.axis.scale / (value * shifted);
  }

  template <int Column, bool Shifted>
  static __forceinline__ float position(const fused::AxisMap& map, const Sample& sample, float u) {
    return fmaf(sample.get<Column>(), map.scale, Shifted ? fmaf(u, map.shift, map.bias) : map.bias);
  }

  /// Whatever the position, NaN included, the index stays within the table.
  template <int T>
  [[nodiscard]] __forceinline__ Lookup look_up(const Sample& sample, float u) const {
    constexpr TableForm form = kTables[T];
    constexpr bool kShifted = form.first.shift != 0;
    Lookup at{};
    at.fraction = position<form.first.column, kShifted>(first_[T], sample, u);
    at.fraction = fminf(fmaxf(at.fraction, static_cast<float>(lane())),
                        static_cast<float>(form.stride() - 2 - lane()));
    at.index = split(at.fraction);
    if constexpr (form.row_column != kNoColumn) {
      at.index +=
          static_cast<int>(sample.get<form.row_column>()) * form.second.nodes * form.stride();
    }
    bool inside = false;
    if constexpr (form.second.nodes > 1) {
      // Just short of the last node, so that a next one exists.
      constexpr float kLast = (form.second.nodes - 1) * (1 - 0x1p-24F);
      const float free = position<form.second.column, true>(second_[T], sample, u);
      inside = free > 0 && free < kLast;
      at.second_fraction = fminf(fmaxf(free, 0), kLast);
      at.index += split(at.second_fraction) * form.stride();
    }

    const float* values =
        form.shared >= 0 ? dynamic_shared + form.shared : work.at<float>(form.scaled);
    at.corners[0] = values[at.index];
    at.corners[1] = values[at.index + 1];
    float rise = at.corners[1] - at.corners[0];
    at.value = fmaf(rise, at.fraction, at.corners[0]);
    if constexpr (form.second.nodes > 1) {
      at.corners[2] = values[at.index + form.stride()];
      at.corners[3] = values[at.index + form.stride() + 1];
      const float far_rise = at.corners[3] - at.corners[2];
      const float step = fmaf(far_rise, at.fraction, at.corners[2]) - at.value;
      at.value = fmaf(at.second_fraction, step, at.value);
      rise = fmaf(at.second_fraction, far_rise - rise, rise);
      at.slope = fmaf(rise, first_[T].shift, inside ? step * second_[T].shift : 0);
    } else if constexpr (kShifted) {
      at.slope = rise * first_[T].shift;
    }
    return at;
  }

  const SumArguments& in_;
  float host_shift_;
  fused::AxisMap first_[kTableCount];
  fused::AxisMap second_[kTableCount];
  float exponents_[kPowerCount + 1];
  float scales_[kBranchCount];
};

}  // namespace ligeia::gpu
