#pragma once

#include <ATen/ATen.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <vector>

#include "ligeia/models/components.hpp"

/// Parameters that come in numbers: the shares of mixtures, and the nodes of flexible models.
namespace ligeia {

/// stem_1, ..., stem_count.
inline std::vector<std::string> numbered(const std::string& stem, int count) {
  std::vector<std::string> names;
  for (int k = 1; k <= count; ++k) names.push_back(fmt::format("{}_{}", stem, k));
  return names;
}

/// The shares of all but the last of `count` components.
inline Declaration declare_shares(const std::string& stem, const std::string& latex, int count) {
  Declaration declares{.simplex = numbered(stem, count - 1)};
  for (int k = 1; k < count; ++k) {
    declares.parameters.push_back(
        {declares.simplex[k - 1], fmt::format("{}_{{{}}}", latex, k), kFraction});
  }
  if (count > 2) {
    declares.requirements.push_back(fmt::format("{} <= 1", fmt::join(declares.simplex, " + ")));
  }
  return declares;
}

/// All `count` shares, [count, ..., B, 1].
inline Tensor shares(const Parameters& p, const std::string& stem, int count) {
  if (count == 1) return p.constant(1).unsqueeze(0);
  const Tensor given = p.stack(numbered(stem, count - 1));
  return at::cat({given, (1 - given.sum(0, true)).clamp_min(0)});
}

/// The `count` values of a flexible model, which are unit normals unless a config says otherwise.
inline void declare_latent(Declaration& declares, const std::string& stem, int count) {
  for (int k = 1; k <= count; ++k) {
    declares.parameters.push_back({.name = fmt::format("{}_{}", stem, k),
                                   .latex = fmt::format("{}_{{{}}}", stem, k),
                                   .unit_normal = true});
  }
}

/// Numbered parameters side by side, [..., B, count].
inline Tensor side_by_side(const Parameters& p, const std::string& stem, int count) {
  return p.stack(numbered(stem, count)).squeeze(-1).movedim(0, -1);
}

/// The `coefficients` [K, ..., B, cells] of each `position`'s cell [B, n], which is held within
/// them: K tensors [..., B, n], and then the position's distance from the start of that cell.
inline std::vector<Tensor> in_cells(const Tensor& coefficients, const Tensor& position) {
  const Tensor cell = (position.detach().ceil() - 1).clamp(0, coefficients.size(-1) - 1);
  std::vector<std::int64_t> shape = coefficients.sizes().vec();
  shape.back() = position.size(-1);
  std::vector<Tensor> found = coefficients.gather(-1, cell.to(at::kLong).expand(shape)).unbind();
  found.push_back(position - cell);
  return found;
}

}  // namespace ligeia
