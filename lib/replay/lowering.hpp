#pragma once

#include <optional>
#include <vector>

#include "loops.hpp"
#include "recording.hpp"

namespace ligeia::replay {

struct LoweredOperation {
  std::vector<Row> rows;
  std::vector<at::Tensor> operands;  ///< Owns what the rows point to.
};

/// The rows that perform `operation`, or nothing if no loop does. `place` gives the float64
/// tensor that stands for a recorded one.
std::optional<LoweredOperation> lower(const Operation& operation, const TensorMap& place);

}  // namespace ligeia::replay
