#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "emulated_thread.hpp"

// The part of CUDA C++ that Ligeia's kernels use, for a host compiler. One thread runs at a time.

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses)
static const ligeia::EmulatedThread* emulated = nullptr;

#define __forceinline__ inline
#define __shared__ static
#define threadIdx (emulated->thread)
#define blockIdx (emulated->block)
#define gridDim (emulated->grid)
#define dynamic_shared (emulated->dynamic_shared)
#define LIGEIA_KERNEL(name, Arguments, threads, blocks)        \
  static void name##_body(const Arguments& in);                \
  extern "C" __attribute__((visibility("default"))) void name( \
      const void* in, const ligeia::EmulatedThread* thread) {  \
    emulated = thread;                                         \
    name##_body(*static_cast<const Arguments*>(in));           \
  }                                                            \
  static void name##_body(const Arguments& in)

using std::max;
using std::min;

inline void __syncthreads() { emulated->barrier(); }

template <class Value>
Value from_lane(Value own, int offset) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &own, sizeof own);
  const std::uint64_t* all = emulated->exchange(bits);
  const int lane = static_cast<int>(threadIdx.x % 32) + offset;
  if (lane >= 0 && lane < 32) std::memcpy(&own, &all[lane], sizeof own);
  return own;
}

template <class Value>
Value __shfl_down_sync(unsigned /*lanes*/, Value own, int step) {
  return from_lane(own, step);
}

template <class Value>
Value __shfl_up_sync(unsigned /*lanes*/, Value own, int step) {
  return from_lane(own, -step);
}

inline unsigned __ballot_sync(unsigned /*lanes*/, bool vote) {
  const std::uint64_t* all = emulated->exchange(vote ? 1 : 0);
  unsigned votes = 0;
  for (int lane = 0; lane < 32; ++lane) votes |= all[lane] << lane;
  return votes;
}

template <class Value>
Value atomicAdd(Value* total, Value added) {
  return __atomic_fetch_add(total, added, __ATOMIC_RELAXED);
}

inline int __ffs(unsigned bits) { return __builtin_ffs(static_cast<int>(bits)); }
inline double __longlong_as_double(long long bits) { return std::bit_cast<double>(bits); }
inline int __float_as_int(float value) { return std::bit_cast<int>(value); }
inline double __dmul_rn(double a, double b) { return a * b; }

inline float __fadd_rd(float a, float b) {
  const float nearest = a + b;
  return nearest > static_cast<double>(a) + b ? std::nextafter(nearest, -INFINITY) : nearest;
}

inline long long __float2ll_rn(float value) { return std::llrint(value); }

inline int __float2int_rn(float value) {
  if (std::isnan(value)) return 0;
  return static_cast<int>(std::lrint(std::clamp<double>(value, INT32_MIN, INT32_MAX)));
}
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)
