#pragma once

#include <ranges>
#include <vector>

namespace ligeia {

/// The numbers from `first` up to `end`. The GCC of a machine that runs bench/gpu may be too old
/// for std::ranges::iota.
template <class Number>
std::vector<Number> counting(Number first, Number end) {
  const auto numbers = std::views::iota(first, end);
  return {numbers.begin(), numbers.end()};
}

}  // namespace ligeia
