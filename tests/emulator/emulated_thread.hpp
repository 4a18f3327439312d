#pragma once

#include <cstdint>

namespace ligeia {

/// What the emulator shows a kernel of the thread that is running.
struct EmulatedThread {
  struct Index {
    unsigned x = 0;
    unsigned y = 0;
  };
  Index thread;
  Index block;
  Index grid;
  float* dynamic_shared = nullptr;
  /// Waits for the whole block.
  void (*barrier)() = nullptr;
  /// Waits for the whole warp, and returns what each lane gave.
  const std::uint64_t* (*exchange)(std::uint64_t own) = nullptr;
};

}  // namespace ligeia
