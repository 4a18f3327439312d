#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <string>

namespace ligeia::replay {

inline constexpr std::size_t kMaxOperands = 4;

/// One pass over `size` adjacent doubles. A truth value is 0 or 1.
struct Row {
  void (*loop)(const Row&) = nullptr;
  std::size_t size = 0;
  double* output = nullptr;
  std::array<const double*, kMaxOperands> inputs{};
  std::array<bool, kMaxOperands> repeats{};  ///< Whether an input is one value, used throughout.
};

struct Loop {
  void (*run)(const Row&) = nullptr;
  std::size_t operands = 0;
};

/// This processor's loops. An element-wise one bears its ATen operator's name and takes that
/// operator's leading arguments. "fold_plus", "fold_maximum" and "fold_minimum" reduce a row into
/// the value at `output`.
const std::map<std::string, Loop>& loops();

}  // namespace ligeia::replay
