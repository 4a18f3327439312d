#pragma once

#include "block.cuh"

// What the kernels that table_sources() writes are made of. An element-wise formula bears its ATen
// operator's name and takes that operator's leading arguments. A truth value is 0 or 1.
namespace ligeia::gpu::tables {

inline constexpr int kTableThreads = table_threads(kRoom);
inline constexpr int kWarps = kTableThreads / kWarp;

// A value that is computed in two places must round alike in both, so no product is contracted.
inline double mul(double a, double b) { return __dmul_rn(a, b); }
inline double square(double a) { return mul(a, a); }
inline double add(double a, double b, double alpha) { return fma(alpha, b, a); }
inline double sub(double a, double b, double alpha) { return fma(-alpha, b, a); }
inline double rsub(double a, double b, double alpha) { return sub(b, a, alpha); }
inline double div(double a, double b) { return a / b; }
inline double reciprocal(double a) { return 1 / a; }
inline double neg(double a) { return -a; }
inline double abs(double a) { return fabs(a); }
inline double sgn(double a) { return copysign(a != 0 ? 1.0 : 0.0, a); }
inline double clamp_min(double a, double low) { return maximum(a, low); }
inline double clamp_max(double a, double high) { return minimum(a, high); }
inline double clamp(double a, double low, double high) { return minimum(maximum(a, low), high); }
inline double where(double condition, double a, double b) { return condition != 0 ? a : b; }
inline double masked_fill(double a, double mask, double value) { return where(mask, value, a); }
inline double eq(double a, double b) { return a == b ? 1 : 0; }
inline double lt(double a, double b) { return a < b ? 1 : 0; }
inline double le(double a, double b) { return a <= b ? 1 : 0; }
inline double gt(double a, double b) { return a > b ? 1 : 0; }
inline double ge(double a, double b) { return a >= b ? 1 : 0; }
inline double logical_and(double a, double b) { return a != 0 && b != 0 ? 1 : 0; }

/// Below this, exp() is zero. Outside a taper, which is most of a table, it need not be called.
inline constexpr double kUnderflow = -750;

inline double softplus(double a, double beta, double threshold) {
  const double scaled = mul(a, beta);
  if (scaled > threshold) return a;
  return scaled < kUnderflow ? 0 : log1p(exp(scaled)) / beta;
}

inline double softplus_backward(double gradient, double a, double beta, double threshold) {
  const double scaled = mul(a, beta);
  if (scaled > threshold) return gradient;
  return scaled < kUnderflow ? 0 : gradient / (1 + exp(-scaled));
}

inline double gather(const double* values, int count, double index) {
  return index >= 0 && index < count ? values[static_cast<int>(index)] : not_a_number();
}

/// The sum of the `values` whose index is `at`.
inline double scatter_add(const double* indices, const double* values, int count, int at) {
  double total = 0;
#pragma unroll 4
  for (int i = 0; i < count; ++i) {
    const double value = values[i];
    total += indices[i] == at ? value : 0;
  }
  return total;
}

/// How many of `sorted` are less than `value`.
inline double searchsorted(const double* sorted, int count, double value) {
  int low = 0;
  for (int high = count; low < high;) {
    const int middle = (low + high) / 2;
    if (sorted[middle] >= value) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

/// All threads call this together.
inline void cumsum(double* totals, const double* values, int count) {
  __shared__ double of_warps[kWarps];
  const int each = (count + kTableThreads - 1) / kTableThreads;
  const int first = thread() * each;
  const int end = first + each < count ? first + each : count;
  double through = 0;
  for (int i = first; i < end; ++i) through += values[i];
#pragma unroll
  for (int step = 1; step < kWarp; step *= 2) {
    const double other = __shfl_up_sync(kAllLanes, through, step);
    if (lane() >= step) through += other;
  }
  if (lane() == kWarp - 1) of_warps[warp()] = through;
  double total = __shfl_up_sync(kAllLanes, through, 1);
  if (lane() == 0) total = 0;
  __syncthreads();
  for (int earlier = 0; earlier < warp(); ++earlier) total += of_warps[earlier];
  for (int i = first; i < end; ++i) totals[i] = total += values[i];
  __syncthreads();
}

/// The first half of a fold over the block. After a barrier, fold_array() ends it.
template <double (*Formula)(double, double)>
void fold_into(double (&of_warps)[kWarps], double value) {
  value = fold_warp<Formula>(value);
  if (lane() == 0) of_warps[warp()] = value;
}

inline void copy(double* to, const double* from, int count) {
  for (int i = thread(); i < count; i += kTableThreads) to[i] = from[i];
}

}  // namespace ligeia::gpu::tables
