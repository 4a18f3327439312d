#pragma once

#include <vector>

namespace ligeia {

/// The numbers from `first` up to `end`. The GCC of a machine that runs bench/gpu may be too old
/// for std::ranges::iota.
template <class Number>
std::vector<Number> counting(Number first, Number end) {
  std::vector<Number> numbers(end - first);
  for (Number& number : numbers) number = first++;
  return numbers;
}

}  // namespace ligeia
