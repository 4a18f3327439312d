#pragma once

// LibTorch has a CHECK of its own, which would take the place of Catch2's.
#pragma push_macro("CHECK")
#include <ATen/ATen.h>
#include <torch/csrc/autograd/autograd.h>
#pragma pop_macro("CHECK")

#include <map>
#include <string>
#include <vector>

#include "ligeia/models/parameters.hpp"

namespace ligeia {

using Values = std::map<std::string, double>;

/// [1, n].
inline Tensor row(const std::vector<double>& values) {
  return at::tensor(values, at::kDouble).unsqueeze(0);
}

inline double number(const Tensor& value) { return value.item<double>(); }

inline Parameters fixed(const Values& values) {
  return {at::zeros({1, 0}, at::kDouble), {}, values};
}

/// Of the sum of `value`.
inline Tensor gradient(const Tensor& value, const Tensor& input) {
  return torch::autograd::grad({value.sum()}, {input}, {}, /*retain_graph=*/true)[0];
}

}  // namespace ligeia
