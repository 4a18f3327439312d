#pragma once

#include <string>

namespace ligeia {

struct Progress {
  std::string status;  ///< Such as "warm-up 150/500".
  /// Whether this tells of an event, such as a resumption, and so should stay in view.
  bool notice = false;
  double seconds_to_go = 0;
};

}  // namespace ligeia
