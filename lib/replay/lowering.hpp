#pragma once

#include <optional>
#include <string>
#include <vector>

#include "recording.hpp"

namespace ligeia::replay {

/// output = formula(inputs), element by element, on tensors of one shape. An output that repeats
/// along some dimension is a reduction's, and also the last input.
struct Step {
  std::string formula;  ///< One of loops().
  at::Tensor output;
  std::vector<at::Tensor> inputs;
};

/// The steps that perform `operation`, or nothing if no formula does. `place` gives the tensor that
/// stands for a recorded one.
std::optional<std::vector<Step>> lower(const Operation& operation, const TensorMap& place);

/// How far a row lies from the tensor's start, if the first `dimensions` count the rows.
std::int64_t row_offset(const at::Tensor& tensor, std::int64_t dimensions, std::int64_t row);

}  // namespace ligeia::replay
