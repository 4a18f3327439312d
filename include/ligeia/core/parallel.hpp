#pragma once

#include <cstddef>
#include <functional>

namespace ligeia {

/// Calls `task(i)` for each i below `count` on up to `threads` threads, and rethrows a task's
/// exception. A call from inside a task shares the outer call's threads.
void parallel_for(std::size_t count, int threads, const std::function<void(std::size_t)>& task);

/// The calling task's thread, below the outermost parallel_for's `threads`.
int thread_index();

/// OMP_NUM_THREADS, or else the number of cores that this process may use.
int available_threads();

/// Keeps LibTorch to one thread. Ligeia spreads work itself, in a way that does not change sums, so
/// a program calls this first.
void use_own_threads();

/// Treats denormal numbers as zero on this thread while it lives. The tails of steep mass
/// spectra are full of them, and each costs an x86 core about a hundred cycles.
class FlushDenormals {
 public:
  FlushDenormals();
  ~FlushDenormals();
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  unsigned saved_ = 0;
};

}  // namespace ligeia
