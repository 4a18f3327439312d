#pragma once

#include "types.hpp"

// How the threads of a warp or a block work together. Sums are taken in a fixed order.
namespace ligeia::gpu {

#ifdef __CUDACC_RTC__
/// Registers are limited so that a processor holds `blocks` blocks.
#define LIGEIA_KERNEL(name, Arguments, threads, blocks)         \
  extern "C" __global__ void __launch_bounds__(threads, blocks) \
      name(const __grid_constant__ Arguments in)
extern __shared__ __align__(16) float dynamic_shared[];
#endif

inline constexpr unsigned kAllLanes = ~0U;

inline int thread() { return static_cast<int>(threadIdx.x); }
inline int block_y() { return static_cast<int>(blockIdx.y); }
inline int lane() { return thread() % kWarp; }
inline int warp() { return thread() / kWarp; }
inline double* own_arena(const Arena& arena) { return arena.data + blockIdx.x * arena.stride; }

inline double infinity() { return __longlong_as_double(0x7FF0000000000000); }
inline double not_a_number() { return __longlong_as_double(0x7FF8000000000000); }

// As in LibTorch, NaN wins a comparison.
inline double plus(double a, double b) { return a + b; }
inline double maximum(double a, double b) { return a < b || b != b ? b : a; }
inline double minimum(double a, double b) { return a > b || b != b ? b : a; }

/// Calls `action.operator()<i>()` for each i below Count.
template <int Count, class Action>
__forceinline__ void for_each(const Action& action) {
  if constexpr (Count > 0) {
    for_each<Count - 1>(action);
    action.template operator()<Count - 1>();
  }
}

/// The fold of all lanes' values, in lane 0.
template <double (*Formula)(double, double)>
double fold_warp(double value) {
#pragma unroll
  for (int step = kWarp / 2; step > 0; step /= 2) {
    value = Formula(value, __shfl_down_sync(kAllLanes, value, step));
  }
  return value;
}

template <double (*Formula)(double, double), int Count>
double fold_array(const double (&values)[Count]) {
  double total = values[0];
#pragma unroll
  for (int i = 1; i < Count; ++i) total = Formula(total, values[i]);
  return total;
}

/// The fold of all kPointThreads threads' values, in each of them.
template <double (*Formula)(double, double)>
double fold_block(double value) {
  __shared__ double of_warps[kPointThreads / kWarp];
  value = fold_warp<Formula>(value);
  __syncthreads();
  if (lane() == 0) of_warps[warp()] = value;
  __syncthreads();
  return fold_array<Formula>(of_warps);
}

/// A stretch of adjacent lanes that have the same key.
class Stretch {
 public:
  explicit Stretch(int key) {
    const int before = __shfl_up_sync(kAllLanes, key, 1);
    leads_ = lane() == 0 || key != before;
    const unsigned later_leaders = __ballot_sync(kAllLanes, leads_) >> lane() >> 1;
    followers_ = later_leaders != 0 ? __ffs(later_leaders) - 1 : kWarp - 1 - lane();
  }

  [[nodiscard]] bool leads() const { return leads_; }

  /// The stretch's sum, in the lane that leads it.
  [[nodiscard]] float sum(float value) const {
#pragma unroll
    for (int step = 1; step < kWarp; step *= 2) {
      const float other = __shfl_down_sync(kAllLanes, value, step);
      if (step <= followers_) value += other;
    }
    return value;
  }

 private:
  bool leads_;
  int followers_;
};

}  // namespace ligeia::gpu
