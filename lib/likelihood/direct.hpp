#pragma once

#include "ligeia/likelihood/likelihood.hpp"

namespace ligeia {

/// The sums of the model's own float64 weights over the catalogue's groups, differentiable in
/// `points` [B, D]. No group has weight at an invalid point.
WeightSums direct_sums(const Population& population, const std::shared_ptr<const Catalog>& catalog,
                       const Tensor& points, int threads);

}  // namespace ligeia
