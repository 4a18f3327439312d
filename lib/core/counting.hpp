#pragma once

#include <vector>

namespace ligeia {

/// `count` numbers from `first` on. The GCC of a machine that runs bench/gpu may be too old for
/// std::ranges::iota.
template <class Number>
std::vector<Number> counting(Number count, Number first = 0) {
  std::vector<Number> numbers(count);
  for (Number& number : numbers) number = first++;
  return numbers;
}

}  // namespace ligeia
