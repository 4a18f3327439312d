#pragma once

#include <cstdint>

#include "ligeia/samplers/problem.hpp"

namespace ligeia {

/// Unbounded positions [count, D] with a finite likelihood, each the best of its own prior draws.
/// Throws InputError if there are none.
Eigen::MatrixXd find_starts(Problem& problem, int count, std::uint64_t seed,
                            EvaluationCounts& evaluations);

}  // namespace ligeia
