#include "loops.hpp"

#include <limits>
#include <utility>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "replay/loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace ligeia::replay::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<double, 8>;
using V = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

HWY_INLINE V all(double value) { return hn::Set(kTag, value); }
HWY_INLINE V truth(hn::Mask<Tag> mask) { return hn::IfThenElseZero(mask, all(1)); }
HWY_INLINE hn::Mask<Tag> is_true(V a) { return hn::Not(hn::Eq(a, all(0))); }

// Highway leaves overflow, logarithms of non-positive numbers and NaN undefined; LibTorch does not.
HWY_INLINE V exp(V a) {
  return hn::IfThenElse(hn::Lt(a, all(709)), hn::Exp(kTag, a), hn::Mul(a, all(kInfinity)));
}
HWY_INLINE V log(V a) {
  const V outside =
      hn::IfThenElse(is_true(a), hn::Sqrt(hn::Mul(a, all(kInfinity))), all(-kInfinity));
  const auto inside = hn::And(hn::Gt(a, all(0)), hn::IsFinite(a));
  const V value = hn::Log(kTag, a);
  return hn::AllTrue(kTag, inside) ? value : hn::IfThenElse(inside, value, outside);
}
HWY_INLINE V log1p(V a) {
  const auto small = hn::Lt(hn::Abs(a), all(0.5));
  return hn::IfThenElse(small, hn::Log1p(kTag, a), log(hn::Add(a, all(1))));
}
HWY_INLINE V maximum(V a, V b) { return hn::IfThenElse(hn::Or(hn::Lt(a, b), hn::IsNaN(b)), b, a); }
HWY_INLINE V minimum(V a, V b) { return hn::IfThenElse(hn::Or(hn::Gt(a, b), hn::IsNaN(b)), b, a); }

/// Outside a taper, which is most of a table, softplus is 0 or its argument.
HWY_INLINE bool saturated(V scaled, V threshold) {
  return hn::AllTrue(kTag, hn::Or(hn::Gt(scaled, threshold), hn::Lt(scaled, all(-750))));
}
HWY_INLINE V softplus(V a, V beta, V threshold) {
  const V scaled = hn::Mul(a, beta);
  const V curved =
      saturated(scaled, threshold) ? all(0) : hn::Div(hn::Log1p(kTag, exp(scaled)), beta);
  return hn::IfThenElse(hn::Gt(scaled, threshold), a, curved);
}
HWY_INLINE V softplus_backward(V gradient, V a, V beta, V threshold) {
  const V scaled = hn::Mul(a, beta);
  const V curved = saturated(scaled, threshold)
                       ? all(0)
                       : hn::Div(gradient, hn::Add(all(1), exp(hn::Neg(scaled))));
  return hn::IfThenElse(hn::Gt(scaled, threshold), gradient, curved);
}

HWY_INLINE V copy(V a) { return a; }
HWY_INLINE V plus(V a, V b) { return hn::Add(a, b); }
HWY_INLINE V add(V a, V b, V alpha) { return hn::MulAdd(alpha, b, a); }
HWY_INLINE V sub(V a, V b, V alpha) { return hn::NegMulAdd(alpha, b, a); }
HWY_INLINE V rsub(V a, V b, V alpha) { return hn::NegMulAdd(alpha, a, b); }
HWY_INLINE V mul(V a, V b) { return hn::Mul(a, b); }
HWY_INLINE V div(V a, V b) { return hn::Div(a, b); }
HWY_INLINE V neg(V a) { return hn::Neg(a); }
HWY_INLINE V abs(V a) { return hn::Abs(a); }
HWY_INLINE V sgn(V a) { return hn::CopySign(truth(is_true(a)), a); }
HWY_INLINE V sqrt(V a) { return hn::Sqrt(a); }
HWY_INLINE V square(V a) { return hn::Mul(a, a); }
HWY_INLINE V reciprocal(V a) { return hn::Div(all(1), a); }
HWY_INLINE V ceil(V a) { return hn::Ceil(a); }
HWY_INLINE V trunc(V a) { return hn::Trunc(a); }
HWY_INLINE V clamp(V a, V low, V high) { return minimum(maximum(a, low), high); }
HWY_INLINE V where(V condition, V a, V b) { return hn::IfThenElse(is_true(condition), a, b); }
HWY_INLINE V masked_fill(V a, V mask, V value) { return where(mask, value, a); }
HWY_INLINE V eq(V a, V b) { return truth(hn::Eq(a, b)); }
HWY_INLINE V lt(V a, V b) { return truth(hn::Lt(a, b)); }
HWY_INLINE V le(V a, V b) { return truth(hn::Le(a, b)); }
HWY_INLINE V gt(V a, V b) { return lt(b, a); }
HWY_INLINE V ge(V a, V b) { return le(b, a); }
HWY_INLINE V logical_and(V a, V b) { return truth(hn::And(is_true(a), is_true(b))); }

template <auto Formula, std::size_t... Operand>
void map_row(const Row& row) {
  const std::size_t lanes = hn::Lanes(kTag);
  const std::size_t size = row.size;
  double* const output = row.output;
  // A repeated input is read from a filled vector with a step of zero, so one loop serves all.
  HWY_ALIGN std::array<std::array<double, hn::MaxLanes(kTag)>, sizeof...(Operand)> filled;
  (hn::Store(all(*row.inputs[Operand]), kTag, filled[Operand].data()), ...);
  std::array inputs{(row.repeats[Operand] ? filled[Operand].data() : row.inputs[Operand])...};
  const std::array steps{(row.repeats[Operand] ? 0 : lanes)...};
  std::size_t done = 0;
  for (; done + lanes <= size; done += lanes) {
    hn::StoreU(Formula(hn::LoadU(kTag, inputs[Operand])...), kTag, output + done);
    ((inputs[Operand] += steps[Operand]), ...);
  }
  if (const std::size_t rest = size - done; rest > 0) {
    hn::StoreN(Formula(hn::LoadN(kTag, inputs[Operand], rest)...), kTag, output + done, rest);
  }
}

template <auto Formula, class... Vectors>
Loop loop_for(V (* /*signature*/)(Vectors...)) {
  return []<std::size_t... Operand>(std::index_sequence<Operand...>) {
    return Loop{.run = map_row<Formula, Operand...>, .operands = sizeof...(Operand)};
  }(std::index_sequence_for<Vectors...>());
}

template <auto Formula>
Loop map() {
  return loop_for<Formula>(Formula);
}

template <auto Formula, int Identity>
void fold_row(const Row& row) {
  const std::size_t lanes = hn::Lanes(kTag);
  const V identity = all(Identity == 0 ? 0 : Identity * kInfinity);
  const double* input = row.inputs[0];
  V even = identity;
  V odd = identity;
  std::size_t done = 0;
  for (; done + 2 * lanes <= row.size; done += 2 * lanes) {
    even = Formula(even, hn::LoadU(kTag, input + done));
    odd = Formula(odd, hn::LoadU(kTag, input + done + lanes));
  }
  for (; done < row.size; done += lanes) {
    even = Formula(even, hn::LoadNOr(identity, kTag, input + done, row.size - done));
  }
  HWY_ALIGN std::array<double, hn::MaxLanes(kTag)> parts;
  hn::Store(Formula(even, odd), kTag, parts.data());
  V total = all(*row.output);
  for (std::size_t lane = 0; lane < lanes; ++lane) total = Formula(total, all(parts[lane]));
  *row.output = hn::GetLane(total);
}

const std::map<std::string, Loop>* loop_table() {
  static const std::map<std::string, Loop> table{
      {"clone", map<copy>()},
      {"_to_copy", map<copy>()},
      {"plus", map<plus>()},
      {"add", map<add>()},
      {"sub", map<sub>()},
      {"rsub", map<rsub>()},
      {"mul", map<mul>()},
      {"div", map<div>()},
      {"neg", map<neg>()},
      {"abs", map<abs>()},
      {"sgn", map<sgn>()},
      {"sqrt", map<sqrt>()},
      {"square", map<square>()},
      {"reciprocal", map<reciprocal>()},
      {"ceil", map<ceil>()},
      {"trunc", map<trunc>()},
      {"exp", map<exp>()},
      {"log", map<log>()},
      {"log1p", map<log1p>()},
      {"softplus", map<softplus>()},
      {"softplus_backward", map<softplus_backward>()},
      {"maximum", map<maximum>()},
      {"minimum", map<minimum>()},
      {"clamp", map<clamp>()},
      {"clamp_min", map<maximum>()},
      {"clamp_max", map<minimum>()},
      {"where", map<where>()},
      {"masked_fill", map<masked_fill>()},
      {"eq", map<eq>()},
      {"lt", map<lt>()},
      {"le", map<le>()},
      {"gt", map<gt>()},
      {"ge", map<ge>()},
      {"logical_and", map<logical_and>()},
      {"fold_plus", {.run = fold_row<plus, 0>, .operands = 1}},
      {"fold_maximum", {.run = fold_row<maximum, -1>, .operands = 1}},
      {"fold_minimum", {.run = fold_row<minimum, 1>, .operands = 1}},
  };
  return &table;
}

}  // namespace
}  // namespace ligeia::replay::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ligeia::replay {

HWY_EXPORT(loop_table);

const std::map<std::string, Loop>& loops() { return *HWY_DYNAMIC_DISPATCH(loop_table)(); }

}  // namespace ligeia::replay
#endif
