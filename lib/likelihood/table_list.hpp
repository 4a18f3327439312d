#pragma once

#include <cstddef>

#include "ligeia/likelihood/weight_form.hpp"

namespace ligeia::fused {

/// WeightTables as one list: u, ln R, the hosts' shift, the exponents, the values and the grids.
struct TableList {
  static constexpr std::size_t kLog1pZ = 0;
  static constexpr std::size_t kLogDensity = 1;
  static constexpr std::size_t kHostShift = 2;
  static constexpr std::size_t kExponents = 3;

  explicit TableList(const WeightForm& form)
      : values(kExponents + form.powers.size()),
        grids(values + form.factors.size()),
        size(grids + form.factors.size()) {}

  std::size_t values;
  std::size_t grids;
  std::size_t size;
};

}  // namespace ligeia::fused
