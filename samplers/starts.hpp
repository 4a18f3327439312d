#pragma once

#include <cstdint>
#include <vector>

#include "ligeia/samplers/problem.hpp"

namespace ligeia {

/// A region whose ln(density) lies this far below another's is taken to hold no mass.
inline double negligible_drop(Eigen::Index dimension) {
  return 15 + static_cast<double>(dimension);
}

/// Unbounded positions with a finite likelihood: of the prior draws that are not negligible, those
/// farthest apart, so that R-hat can reveal separate modes. Throws InputError if there are none.
std::vector<Eigen::VectorXd> find_starts(Problem& problem, int count, std::uint64_t seed);

}  // namespace ligeia
