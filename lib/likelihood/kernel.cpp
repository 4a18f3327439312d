#include "kernel.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <utility>

#include "ligeia/core/parallel.hpp"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "likelihood/kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/cache_control.h>
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace ligeia::fused::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, kBlock>;
using IndexTag = hn::RebindToSigned<Tag>;
using V = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr IndexTag kIndexTag;

HWY_INLINE V all(float value) { return hn::Set(kTag, value); }
HWY_INLINE V load(const float* from) { return hn::Load(kTag, from); }
HWY_INLINE void store(V value, float* to) { hn::Store(value, kTag, to); }
HWY_INLINE std::size_t lanes() { return hn::Lanes(kTag); }

/// One value for each sample of a chunk.
template <class Value>
struct alignas(64) Buffer {
  std::array<Value, kChunk> values;
  HWY_INLINE Value* operator+(std::size_t i) { return values.data() + i; }
  HWY_INLINE const Value* operator+(std::size_t i) const { return values.data() + i; }
};
constexpr Buffer<float> kZeros{};

/// A chunk's place in one or more tables.
struct Place {
  Buffer<std::int32_t> index;
  Buffer<float> fraction;
  Buffer<float> second_fraction;
};

struct Lookup {
  Place own;  ///< For an Exponential, the fraction counts nodes from the last.
  Buffer<float> value;
  Buffer<float> slope;  ///< d value / du.
  Buffer<float> adjoint;
  const Place* place = &own;  ///< Tables on the same axes share one.
  bool has_adjoint = false;
};

/// The pairs of floats at `values + index[0]`, `values + index[2]` and so on. Plain 64-bit loads
/// are as fast as gather instructions where those are good, and much faster elsewhere.
template <class D>
HWY_INLINE hn::Vec<D> load_pairs(D tag, const float* values, const std::int32_t* index) {
  if constexpr (hn::MaxLanes(D()) == 2) {
    return hn::LoadU(tag, values + *index);
  } else {
    const hn::Half<D> half;
    return hn::Combine(tag, load_pairs(half, values, index + hn::MaxLanes(half)),
                       load_pairs(half, values, index));
  }
}

/// Adds each pair of `pairs` to `totals`, as entry `index[0]`, `index[2]` and so on.
template <class D>
HWY_INLINE void add_pairs(D tag, hn::Vec<D> pairs, float* totals, const std::int32_t* index) {
  if constexpr (hn::MaxLanes(D()) == 2) {
    float* total = totals + 2 * static_cast<std::ptrdiff_t>(*index);
    hn::Store(hn::Add(hn::Load(tag, total), pairs), tag, total);
  } else {
    const hn::Half<D> half;
    add_pairs(half, hn::LowerHalf(half, pairs), totals, index);
    add_pairs(half, hn::UpperHalf(half, pairs), totals, index + hn::MaxLanes(half));
  }
}

/// 2^x to 3e-6, for x in [-126, 127].
HWY_INLINE V exp2(V x) {
  constexpr float kLn2 = std::numbers::ln2_v<float>;
  constexpr float kSquare = kLn2 * kLn2;
  const V rounder = all(0x1.8p23F);  // Adding it leaves the nearest integer in the lowest bits.
  const V rounded = hn::Add(x, rounder);
  const V rest = hn::Sub(x, hn::Sub(rounded, rounder));
  V series = hn::MulAdd(rest, all(kSquare * kSquare * kLn2 / 120), all(kSquare * kSquare / 24));
  series = hn::MulAdd(rest, series, all(kSquare * kLn2 / 6));
  series = hn::MulAdd(rest, series, all(kSquare / 2));
  series = hn::MulAdd(rest, series, all(kLn2));
  series = hn::MulAdd(rest, series, all(1));
  return hn::BitCast(kTag, hn::Add(hn::BitCast(kIndexTag, series),
                                   hn::ShiftLeft<23>(hn::BitCast(kIndexTag, rounded))));
}

HWY_INLINE V cubic(const Cubic<float>& c, V t) {
  return hn::MulAdd(t, hn::MulAdd(t, hn::MulAdd(t, all(c[3]), all(c[2])), all(c[1])), all(c[0]));
}

/// Calls `action` with an index sequence of `count` entries, so that its loops unroll.
template <std::size_t Count = 0, class Action>
HWY_INLINE void with_count(std::size_t count, const Action& action) {
  if (count == Count) {
    action(std::make_index_sequence<Count>());
  } else if constexpr (Count < kMaxBranchFactors) {
    with_count<Count + 1>(count, action);
  }
}

template <class Item>
void add_new(std::vector<Item>& items, Item item) {
  if (std::ranges::find(items, item) == items.end()) items.push_back(item);
}

/// Works through chunks in stages, each a short loop over buffers that stay in the L1 cache.
class Sweep {
 public:
  Sweep(const Layout& layout, const KernelInput& input, std::span<const Weight> weights)
      : layout_(layout), input_(input), lookups_(input.tables.size()) {
    for (const Weight& weight : weights) {
      for (const ScaledBranch& branch : weight) {
        for (const std::size_t factor : branch.factors) {
          add_new(used_, factor);
        }
      }
    }
    columns_ = {layout.fraction.data(), layout.log2_constant.data()};
    for (const Power& power : input.powers) add_new(columns_, power.column);
    for (const std::size_t t : used_) {
      const Table& table = input.tables[t];
      const auto alike = [&](std::size_t earlier) {
        const Table& other = input.tables[earlier];
        return earlier == t ||
               (!table.exponential && !other.exponential && other.first == table.first &&
                other.second == table.second && other.rows == table.rows);
      };
      lookups_[t].place = &lookups_[*std::ranges::find_if(used_, alike)].own;
      for (const float* column : {table.first.column, table.second.column, table.rows}) {
        if (column != nullptr) add_new(columns_, column);
      }
    }
    if (columns_.size() % 2 != 0) columns_.push_back(columns_.back());
    ahead_ = columns_;
  }

  [[nodiscard]] const std::vector<std::size_t>& used_tables() const { return used_; }

  template <bool WithSlopes>
  void visit(const Chunk& chunk, float log2_scale) {
    chunk_ = chunk;
    const std::size_t later =
        std::min(chunk.first_sample + kChunk, layout_.fraction.size() - chunk.size);
    for (std::size_t c = 0; c < columns_.size(); ++c) ahead_[c] = columns_[c] + later;
    upcoming_ = ahead_;
    find_common_factor(log2_scale);
    if (group().hosts) weigh_by_hosts<WithSlopes>();
    for (const std::size_t t : used_) {
      const Table& table = input_.tables[t];
      Lookup& at = lookups_[t];
      at.has_adjoint = false;
      if (table.exponential) {
        exponentiate(table.first, *table.exponential, at);
        continue;
      }
      if (at.place == &at.own) locate(table, at.own);
      interpolate<WithSlopes>(table, at);
    }
  }

  Moments moments(const Weight& weight) {
    // Two of each take turns, so that an addition need not wait for the last.
    V sum = all(0);
    V other_sum = all(0);
    V squares = all(0);
    V other_squares = all(0);
    for_each_weight(weight, [&](std::size_t /*i*/, V w) {
      sum = std::exchange(other_sum, hn::Add(sum, w));
      squares = std::exchange(other_squares, hn::MulAdd(w, w, squares));
    });
    return {.sum = hn::ReduceSum(kTag, hn::Add(sum, other_sum)),
            .sum_of_squares = hn::ReduceSum(kTag, hn::Add(squares, other_squares))};
  }

  void pull_back(const Weight& weight, const GroupSeed& seed, Adjoints& adjoints) {
    const V constant = all(seed.constant);
    const V linear = all(seed.linear);
    // From here on, `common_` holds the adjoint of the sum over branches.
    for_each_weight(weight, [&](std::size_t i, V w) {
      const V adjoint = hn::MulAdd(linear, w, constant);
      store(hn::Mul(adjoint, w), log_adjoint_ + i);
      store(hn::Mul(adjoint, load(common_ + i)), common_ + i);
      store(all(0), log1p_z_adjoint_ + i);
    });
    if (group().hosts) pull_back_hosts(adjoints);
    for (const ScaledBranch& branch : weight) pull_back_branch(branch);
    for (const std::size_t t : used_)
      scatter(input_.tables[t], lookups_[t], adjoints.tables[t].data());
    pull_back_common_factor(adjoints);
  }

 private:
  [[nodiscard]] const Group& group() const { return layout_.groups[chunk_.group]; }
  [[nodiscard]] const float* samples(const float* column) const {
    return column != nullptr ? column + chunk_.first_sample : kZeros + 0;
  }
  [[nodiscard]] std::span<const Run> runs() const {
    return std::span(layout_.runs).subspan(chunk_.first_run, chunk_.run_count);
  }

  /// u, and the part of the weight outside the sum over branches.
  void find_common_factor(float log2_scale) {
    const std::size_t size = chunk_.size;
    const float* constant = samples(layout_.log2_constant.data());
    for (const Power& power : input_.powers) {
      const float* column = samples(power.column);
      const V exponent = all(power.exponent);
      for (std::size_t i = 0; i < size; i += lanes()) {
        store(hn::MulAdd(exponent, load(column + i), load(constant + i)), common_ + i);
      }
      constant = common_ + 0;
    }
    const float* fraction = samples(layout_.fraction.data());
    std::size_t first = 0;
    for (const Run& run : runs()) {
      CellCubics<float> cell = input_.cells[run.cell];
      cell.log_density[0] += log2_scale;
      const std::size_t end = first + run.size;
      for (std::size_t i = first; i < end; i += lanes()) {
        const V t = load(fraction + i);
        store(cubic(cell.log1p_z, t), log1p_z_ + i);
        // At -127 the exponent's bits are all zero, and so is the result.
        const V power = hn::Add(cubic(cell.log_density, t), load(constant + i));
        store(exp2(hn::Clamp(power, all(-127), all(kMaxLog2Weight))), common_ + i);
      }
      const Cubic<float>& u = cell.log1p_z;
      if (u[0] + std::abs(u[1]) + std::abs(u[2]) + std::abs(u[3]) > input_.max_log1p_z) {
        for (std::size_t i = first; i < end; i += lanes()) {
          const auto beyond = hn::Gt(load(log1p_z_ + i), all(input_.max_log1p_z));
          store(hn::IfThenZeroElse(beyond, load(common_ + i)), common_ + i);
        }
      }
      first = end;
    }
  }

  /// Multiplies the common factor by H. Leaves d ln H / du in `hosts_.slope`.
  template <bool WithSlopes>
  void weigh_by_hosts() {
    const HostAxis& axis = group().host_axis;
    const float* rows = samples(layout_.host_rows.data());
    const V scale = all(axis.scale);
    const V last = all(axis.last());
    for (std::size_t i = 0, size = chunk_.size; i < size; i += lanes()) {
      const V u = hn::Max(hn::Add(load(log1p_z_ + i), all(input_.host_shift)), all(kLeastShifted));
      const V free = hn::MulAdd(hn::Log(kTag, u), scale, all(axis.bias));
      const V position = hn::Clamp(free, all(0), last);
      const auto node = hn::ConvertInRangeTo(kIndexTag, position);
      const auto row = hn::ConvertInRangeTo(kIndexTag, load(rows + i));
      hn::Store(hn::MulAdd(row, hn::Set(kIndexTag, axis.nodes), node), kIndexTag,
                hosts_.own.index + i);
      store(hn::Sub(position, hn::ConvertTo(kTag, node)), hosts_.own.fraction + i);
      if constexpr (WithSlopes)
        store(hn::IfThenElseZero(hn::Eq(free, position), hn::Div(scale, u)), hosts_.slope + i);
    }
    gather(group().hosts->values.data(), hosts_.own, [&](std::size_t i, V value, V rise) {
      store(hn::Mul(load(common_ + i), value), common_ + i);
      if constexpr (WithSlopes) {
        const V relative = hn::Div(rise, hn::Max(value, all(HostRatios::kLeastRatio)));
        store(hn::Mul(load(hosts_.slope + i), relative), hosts_.slope + i);
      }
    });
  }

  void pull_back_hosts(Adjoints& adjoints) {
    V total = all(0);
    for (std::size_t i = 0, size = chunk_.size; i < size; i += lanes()) {
      const V adjoint = hn::Mul(load(log_adjoint_ + i), load(hosts_.slope + i));
      store(adjoint, log1p_z_adjoint_ + i);
      total = hn::Add(total, adjoint);
    }
    adjoints.host_shift += hn::ReduceSum(kTag, total);
  }

  void exponentiate(const TableAxis& axis, const Exponential& table, Lookup& at) const {
    const float* column = samples(axis.column);
    const auto last = static_cast<float>(axis.nodes - 1);
    const V scale = all(axis.map.scale);
    const V bias = all(axis.map.bias - last);
    const V rise = all(table.log2_rise);
    const V end = all(table.log2_last);
    for (std::size_t i = 0, size = chunk_.size; i < size; i += lanes()) {
      const V nodes = hn::Clamp(hn::MulAdd(load(column + i), scale, bias), all(-last), all(0));
      store(nodes, at.own.fraction + i);
      store(exp2(hn::Max(hn::MulAdd(nodes, rise, end), all(-127))), at.value + i);
    }
  }

  /// Calls `use(i, node, fraction)` with the samples' positions, held within [low, high].
  template <class Use>
  HWY_INLINE void for_each_position(const TableAxis& axis, float offset, V low, V high,
                                    const Use& use) const {
    const float* column = samples(axis.column);
    const V scale = all(axis.map.scale);
    const V shift = all(axis.map.shift);
    const V bias = all(axis.map.bias + offset);
    for (std::size_t i = 0, size = chunk_.size; i < size; i += lanes()) {
      const V position = hn::Clamp(
          hn::MulAdd(load(column + i), scale, hn::MulAdd(load(log1p_z_ + i), shift, bias)), low,
          high);
      const auto node = hn::ConvertInRangeTo(kIndexTag, position);
      use(i, node, hn::Sub(position, hn::ConvertTo(kTag, node)));
    }
  }

  void locate(const Table& table, Place& at) const {
    const V lane = hn::Iota(kTag, 0);
    const V top = all(static_cast<float>(table.stride() - 2));
    for_each_position(table.first, kRim, lane, hn::Sub(top, lane),
                      [&](std::size_t i, auto node, V fraction) {
                        hn::Store(node, kIndexTag, at.index + i);
                        store(fraction, at.fraction + i);
                      });
    const auto advance = [&](std::size_t i, auto steps, std::size_t stride) {
      const auto offset = hn::Mul(steps, hn::Set(kIndexTag, static_cast<std::int32_t>(stride)));
      hn::Store(hn::Add(hn::Load(kIndexTag, at.index + i), offset), kIndexTag, at.index + i);
    };
    if (table.second.nodes > 1) {
      // Just short of the last node, so that a next one exists.
      const V last = all(std::nextafter(static_cast<float>(table.second.nodes - 1), 0.0F));
      for_each_position(table.second, 0, all(0), last, [&](std::size_t i, auto node, V fraction) {
        advance(i, node, table.stride());
        // Marks samples beyond the ends, where the table is constant, by the sign.
        const V position = hn::Add(hn::ConvertTo(kTag, node), fraction);
        const auto inside = hn::And(hn::Gt(position, all(0)), hn::Lt(position, last));
        store(hn::IfThenElse(inside, fraction, hn::Neg(fraction)), at.second_fraction + i);
      });
    }
    if (table.rows == nullptr) return;
    const float* rows = samples(table.rows);
    for (std::size_t i = 0; i < chunk_.size; i += lanes()) {
      advance(i, hn::ConvertInRangeTo(kIndexTag, load(rows + i)),
              table.stride() * table.second.nodes);
    }
  }

  /// Calls `use(i, value, rise)` along the first axis.
  template <class Use>
  HWY_INLINE void gather(const float* values, const Place& at, const Use& use) {
    const std::array ahead{upcoming_[0], upcoming_[1]};
    if (upcoming_.size() > ahead.size()) upcoming_ = upcoming_.subspan(ahead.size());
    for (std::size_t block = 0, size = chunk_.size; block < size; block += kBlock) {
      // This loop leaves the memory bus idle, so it fetches a later chunk's samples.
      hwy::Prefetch(ahead[0] + block);
      hwy::Prefetch(ahead[1] + block);
      HWY_UNROLL(4)
      for (std::size_t k = 0; k < kBlock; k += lanes()) {
        const std::size_t i = block + k;
        const V even = load_pairs(kTag, values, at.index + i);
        const V odd = load_pairs(kTag, values, at.index + (i + 1));
        const V left = hn::InterleaveEven(kTag, even, odd);
        const V rise = hn::Sub(hn::InterleaveOdd(kTag, even, odd), left);
        use(i, hn::MulAdd(rise, load(at.fraction + i), left), rise);
      }
    }
  }

  template <bool WithSlopes>
  void interpolate(const Table& table, Lookup& at) {
    const V shift = all(table.first.map.shift);
    gather(table.values.data(), *at.place, [&](std::size_t i, V value, V rise) {
      store(value, at.value + i);
      if constexpr (WithSlopes) store(hn::Mul(rise, shift), at.slope + i);
    });
    if (table.second.nodes == 1) return;
    const V second_shift = all(table.second.map.shift);
    gather(table.values.data() + table.stride(), *at.place, [&](std::size_t i, V value, V rise) {
      const V marked = load(at.place->second_fraction + i);
      const V fraction = hn::Abs(marked);
      const V near = load(at.value + i);
      const V step = hn::Sub(value, near);
      store(hn::MulAdd(fraction, step, near), at.value + i);
      if constexpr (WithSlopes) {
        const V near_slope = load(at.slope + i);
        const V along = hn::MulAdd(fraction, hn::MulSub(rise, shift, near_slope), near_slope);
        store(hn::MulAdd(hn::IfNegativeThenZeroElse(marked, step), second_shift, along),
              at.slope + i);
      }
    });
  }

  /// Calls `use(i, w)` with the chunk's weights.
  template <class Use>
  HWY_INLINE void for_each_weight(const Weight& weight, const Use& use) {
    const std::size_t size = chunk_.size;
    const float* earlier = kZeros + 0;
    for (const ScaledBranch& branch : weight) {
      with_count(branch.factors.size(), [&]<std::size_t... F>(std::index_sequence<F...>) {
        [[maybe_unused]] const std::array<const float*, sizeof...(F)> values{
            lookups_[branch.factors[F]].value + 0 ...};
        const V scale = all(branch.scale);
        const auto total = [&](std::size_t i) {
          V product = load(common_ + i);
          ((product = hn::Mul(product, load(values[F] + i))), ...);
          return hn::MulAdd(product, scale, load(earlier + i));
        };
        if (&branch == &weight.back()) {
          for (std::size_t i = 0; i < size; i += lanes()) use(i, total(i));
        } else {
          for (std::size_t i = 0; i < size; i += lanes()) store(total(i), partial_ + i);
        }
      });
      earlier = partial_ + 0;
    }
  }

  void pull_back_branch(const ScaledBranch& branch) {
    with_count(branch.factors.size(), [&]<std::size_t... F>(std::index_sequence<F...>) {
      [[maybe_unused]] const std::array<Lookup*, sizeof...(F)> at{&lookups_[branch.factors[F]]...};
      [[maybe_unused]] const std::array<const float*, sizeof...(F)> earlier{
          (std::exchange(at[F]->has_adjoint, true) ? at[F]->adjoint + 0 : kZeros + 0)...};
      const V scale = all(branch.scale);
      for (std::size_t i = 0, size = chunk_.size; i < size; i += lanes()) {
        const V seed = hn::Mul(load(common_ + i), scale);
        V of_log1p_z = load(log1p_z_adjoint_ + i);
        [[maybe_unused]] const auto pull = [&](std::size_t own) {
          V adjoint = seed;
          ((adjoint = F == own ? adjoint : hn::Mul(adjoint, load(at[F]->value + i))), ...);
          store(hn::Add(adjoint, load(earlier[own] + i)), at[own]->adjoint + i);
          of_log1p_z = hn::MulAdd(adjoint, load(at[own]->slope + i), of_log1p_z);
        };
        (pull(F), ...);
        store(of_log1p_z, log1p_z_adjoint_ + i);
      }
    });
  }

  /// Adds `share(i)` of each sample's adjoint to its pair in `totals`.
  template <class Share>
  HWY_INLINE void scatter_line(const Lookup& lookup, float* totals, const Share& share) {
    const Place& at = *lookup.place;
    for (std::size_t i = 0, size = chunk_.size; i < size; i += lanes()) {
      const V of_value = share(i, load(lookup.adjoint + i));
      const V of_rise = hn::Mul(of_value, load(at.fraction + i));
      add_pairs(kTag, hn::InterleaveEven(kTag, of_value, of_rise), totals, at.index + i);
      add_pairs(kTag, hn::InterleaveOdd(kTag, of_value, of_rise), totals, at.index + (i + 1));
    }
  }

  void scatter(const Table& table, const Lookup& at, float* totals) {
    if (table.exponential) {
      V of_last = all(0);
      V of_rise = all(0);
      for (std::size_t i = 0, size = chunk_.size; i < size; i += lanes()) {
        const V adjoint = hn::Mul(load(at.adjoint + i), load(at.value + i));
        of_last = hn::Add(of_last, adjoint);
        of_rise = hn::MulAdd(adjoint, load(at.own.fraction + i), of_rise);
      }
      totals[0] += hn::ReduceSum(kTag, of_last);
      totals[1] += hn::ReduceSum(kTag, of_rise);
      return;
    }
    if (table.second.nodes == 1) {
      scatter_line(at, totals, [](std::size_t /*i*/, V adjoint) { return adjoint; });
      return;
    }
    const auto far = [&](std::size_t i, V adjoint) {
      return hn::Mul(adjoint, hn::Abs(load(at.place->second_fraction + i)));
    };
    scatter_line(at, totals + 2 * table.stride(), far);
    scatter_line(at, totals,
                 [&](std::size_t i, V adjoint) { return hn::Sub(adjoint, far(i, adjoint)); });
  }

  static void pull_back_cubic(const float* adjoint, const float* fraction, std::size_t size,
                              Cubic<double>& totals) {
    V constant = all(0);
    V linear = all(0);
    V quadratic = all(0);
    V third = all(0);
    for (std::size_t i = 0; i < size; i += lanes()) {
      const V t = load(fraction + i);
      const V value = load(adjoint + i);
      const V times_t = hn::Mul(value, t);
      constant = hn::Add(constant, value);
      linear = hn::Add(linear, times_t);
      quadratic = hn::MulAdd(times_t, t, quadratic);
      third = hn::MulAdd(times_t, hn::Mul(t, t), third);
    }
    totals[0] += hn::ReduceSum(kTag, constant);
    totals[1] += hn::ReduceSum(kTag, linear);
    totals[2] += hn::ReduceSum(kTag, quadratic);
    totals[3] += hn::ReduceSum(kTag, third);
  }

  void pull_back_common_factor(Adjoints& adjoints) const {
    const float* fraction = samples(layout_.fraction.data());
    std::size_t first = 0;
    for (const Run& run : runs()) {
      CellCubics<double>& cell = adjoints.cells[run.cell];
      pull_back_cubic(log1p_z_adjoint_ + first, fraction + first, run.size, cell.log1p_z);
      pull_back_cubic(log_adjoint_ + first, fraction + first, run.size, cell.log_density);
      first += run.size;
    }
    for (std::size_t p = 0; p < input_.powers.size(); ++p) {
      const float* column = samples(input_.powers[p].column);
      V total = all(0);
      for (std::size_t i = 0; i < chunk_.size; i += lanes()) {
        total = hn::MulAdd(load(log_adjoint_ + i), load(column + i), total);
      }
      adjoints.exponents[p] += hn::ReduceSum(kTag, total);
    }
  }

  Buffer<float> log1p_z_{};
  Buffer<float> common_{};
  Buffer<float> partial_{};
  Buffer<float> log_adjoint_{};
  Buffer<float> log1p_z_adjoint_{};
  Lookup hosts_{};
  const Layout& layout_;
  const KernelInput& input_;
  std::vector<Lookup> lookups_;
  std::vector<std::size_t> used_;
  std::vector<const float*> columns_;  ///< All that are read.
  std::vector<const float*> ahead_;    ///< The same, at a later chunk.
  std::span<const float*> upcoming_;   ///< Those of them still to be fetched.
  Chunk chunk_;
};

void sum_shard(const Layout& layout, std::span<const Chunk> chunks, const KernelInput& input,
               std::span<const Weight> weights, std::span<const float> log2_scales,
               std::span<Moments> moments) {
  Sweep sweep(layout, input, weights);
  auto result = moments.begin();
  for (const Chunk& chunk : chunks) {
    sweep.visit<false>(chunk, log2_scales[chunk.group]);
    for (const Weight& weight : weights) *result++ = sweep.moments(weight);
  }
}

Adjoints pull_back_shard(const Layout& layout, std::span<const Chunk> chunks,
                         const KernelInput& input, const Weight& weight,
                         std::span<const GroupSeed> seeds) {
  Sweep sweep(layout, input, {&weight, 1});
  Adjoints adjoints{.cells = std::vector<CellCubics<double>>(input.cells.size()),
                    .exponents = std::vector<double>(input.powers.size()),
                    .tables = std::vector<Floats>(input.tables.size())};
  for (const std::size_t t : sweep.used_tables()) {
    adjoints.tables[t].resize(2 * std::max<std::size_t>(input.tables[t].values.size(), 1));
  }
  for (const Chunk& chunk : chunks) {
    const GroupSeed& seed = seeds[chunk.group];
    if (seed.constant == 0 && seed.linear == 0) continue;
    sweep.visit<true>(chunk, seed.log2_scale);
    sweep.pull_back(weight, seed, adjoints);
  }
  return adjoints;
}

}  // namespace
}  // namespace ligeia::fused::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ligeia::fused {

HWY_EXPORT(sum_shard);
HWY_EXPORT(pull_back_shard);

void sum_weights(const Layout& layout, std::span<const Chunk> chunks, const KernelInput& input,
                 std::span<const Weight> weights, std::span<const float> log2_scales,
                 std::span<Moments> moments) {
  const FlushDenormals flush;
  HWY_DYNAMIC_DISPATCH(sum_shard)(layout, chunks, input, weights, log2_scales, moments);
}

Adjoints pull_back(const Layout& layout, std::span<const Chunk> chunks, const KernelInput& input,
                   const Weight& weight, std::span<const GroupSeed> seeds) {
  const FlushDenormals flush;
  return HWY_DYNAMIC_DISPATCH(pull_back_shard)(layout, chunks, input, weight, seeds);
}

}  // namespace ligeia::fused
#endif
