#pragma once

#include "ligeia/likelihood/likelihood.hpp"

namespace ligeia {

/// The model's own float64 weights of the n samples of each of Catalog::groups(), [B, n],
/// differentiable in `points` [B, D]. No sample has weight at an invalid point. `smoothing` is as
/// for Axis::exact(), [1, 1].
std::vector<Tensor> direct_weights(const Population& population,
                                   const std::shared_ptr<const Catalog>& catalog,
                                   const Tensor& points, int threads, bool with_injections,
                                   const Tensor& smoothing = {});

/// Their sums.
WeightSums sum_groups(const std::vector<Tensor>& groups);

/// A group's sums, [B, 1], from those of stretches of its samples, [B, n].
WeightSums join_stretches(const Tensor& log_sums, const Tensor& concentrations);

/// The sums of all groups' direct_weights(), of which it holds a bounded number at a time.
WeightSums direct_sums(const Population& population, const std::shared_ptr<const Catalog>& catalog,
                       const Tensor& points, int threads, const Tensor& smoothing);

}  // namespace ligeia
