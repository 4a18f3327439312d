#include "ligeia/core/parallel.hpp"

#include <omp.h>

#include <exception>
#include <vector>

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

namespace ligeia {
namespace {

/// Read before LibTorch is told to use one thread, which changes it.
const int kThreadsAtStart = omp_get_max_threads();

}  // namespace

void parallel_for(std::size_t count, int threads, const std::function<void(std::size_t)>& task) {
  std::vector<std::exception_ptr> failures(count);
  const auto spawn = [&] {
#pragma omp taskloop grainsize(1) default(shared)
    for (std::size_t i = 0; i < count; ++i) {
      try {
        task(i);
      } catch (...) {
        failures[i] = std::current_exception();
      }
    }
  };
  if (omp_get_level() > 0) {
    spawn();
  } else {
#pragma omp parallel num_threads(threads)
#pragma omp single nowait
    spawn();
  }
  for (const auto& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

int thread_index() { return omp_get_thread_num(); }

int available_threads() { return kThreadsAtStart; }

#ifdef __x86_64__
FlushDenormals::FlushDenormals() : saved_(_mm_getcsr()) {
  _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
}
FlushDenormals::~FlushDenormals() { _mm_setcsr(saved_); }
#else
FlushDenormals::FlushDenormals() = default;
FlushDenormals::~FlushDenormals() = default;
#endif

}  // namespace ligeia
