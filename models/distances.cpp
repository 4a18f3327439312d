#include "ligeia/models/distances.hpp"

#include <ATen/ATen.h>

#include <cmath>
#include <numbers>

#include "quadrature.hpp"

namespace ligeia {
namespace {

/// The integral runs past the last source, so that tables can be interpolated up to it.
constexpr double kTopOfIntegral = 1.5 * kMaxRedshift;

/// dDc/du in Mpc.
Tensor comoving_slope(const Parameters& parameters, const Tensor& u,
                      const Tensor& expansion_squared) {
  return kSpeedOfLight / parameters["H0"] * u.exp() / expansion_squared.sqrt();
}

/// The local quantities of a cosmology at u.
struct Background {
  Tensor comoving_slope;  ///< dDc/du.
  Tensor stretch;         ///< D / Dc.
  Tensor stretch_slope;   ///< d ln(stretch) / du.

  [[nodiscard]] Tensor distance_slope(const Tensor& comoving) const {
    return stretch * (comoving_slope + comoving * stretch_slope);
  }
};

}  // namespace

Redshifts find_redshifts(const Cosmology& cosmology, const Propagation& propagation,
                         const Parameters& parameters, const Tensor& distance,
                         std::int64_t intervals) {
  const auto background = [&](const Tensor& u) {
    const Tensor expansion_squared = cosmology.expansion_squared(parameters, u);
    const DistanceRatio ratio = propagation.ratio(parameters, u, expansion_squared);
    return Background{.comoving_slope = comoving_slope(parameters, u, expansion_squared),
                      .stretch = ratio.value * u.exp(),
                      .stretch_slope = 1 + ratio.log_slope};
  };

  // Steps shrink towards z = 0, where modified propagation changes fastest.
  const Tensor u = std::log1p(kTopOfIntegral) *
                   at::linspace(0, 1, intervals + 1, distance.options()).square().unsqueeze(0);
  const Tensor left = u.slice(-1, 0, -1);
  const Tensor right = u.slice(-1, 1);
  const Background nodes = background(u);
  const Tensor& slope = nodes.comoving_slope;
  const Tensor simpson = (slope.slice(-1, 0, -1) + slope.slice(-1, 1) +
                          4 * background((left + right) / 2).comoving_slope) *
                         ((right - left) / 6);
  const Tensor comoving = at::cat({parameters.constant(0), simpson.cumsum(-1)}, -1);
  const Tensor node_slope = nodes.distance_slope(comoving);

  const Tensor wanted = distance.expand({comoving.size(0), -1});
  const Tensor found =
      hermite(nodes.stretch * comoving, u.expand_as(comoving), node_slope.reciprocal(), wanted)
          .clamp(0, std::log1p(kTopOfIntegral));
  const Background there = background(found);
  const Tensor found_comoving = wanted / there.stretch;
  return {.log1p_z = found,
          .distance_slope = there.distance_slope(found_comoving),
          .volume_slope = 4 * std::numbers::pi * found_comoving.square() * there.comoving_slope,
          .monotonic = node_slope.detach().amin(-1) > 0};
}

Tensor volume_slopes(const Cosmology& cosmology, const Parameters& parameters, const Tensor& u) {
  const Tensor slope = comoving_slope(parameters, u, cosmology.expansion_squared(parameters, u));
  const Tensor steps =
      (slope.slice(-1, 0, -1) + slope.slice(-1, 1)) * (u.slice(-1, 1) - u.slice(-1, 0, -1)) / 2;
  const Tensor comoving = at::cat({(slope * u).slice(-1, 0, 1), steps}, -1).cumsum(-1);
  return 4 * std::numbers::pi * comoving.square() * slope;
}

}  // namespace ligeia
