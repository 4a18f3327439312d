#pragma once

#include <cstdint>

namespace ligeia {

enum ExitStatus : std::uint8_t {
  kDone = 0,
  kFault = 1,
  kBadInput = 2,
  kNotConverged = 3,
  kPaused = 85,     ///< As HTCondor's self-checkpointing jobs usually end.
  kSignalled = 128  ///< Plus the signal's number.
};

}  // namespace ligeia
