#pragma once

#include <span>

/// The SIMD loop of a kernel density estimate.
namespace ligeia {

/// A density at some redshifts, as the product of two. All have one length, a multiple of 16.
struct NodeDensity {
  std::span<const float> redshifts;  ///< Ascending.
  const float* rate = nullptr;
  const float* hosts = nullptr;
};

/// Of the terms exp(-s^2 / 2) * density, where s = (node - centre) / width.
struct GaussianSums {
  float plain = 0;
  float by_score = 0;   ///< Times s.
  float by_square = 0;  ///< Times s^2.
};

/// Fills one of `sums` for each of `centres`. If there are `seeds`, one for each centre too, each
/// term times its seed is added to its node's entry in `totals`.
void sum_gaussians(const NodeDensity& density, std::span<const double> centres, double width,
                   std::span<GaussianSums> sums, std::span<const float> seeds = {},
                   float* totals = nullptr);

}  // namespace ligeia
