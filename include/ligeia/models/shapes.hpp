#pragma once

#include "ligeia/models/axis.hpp"

/// The parts from which densities are composed. Arguments are float64 [..., B, 1], and results
/// are [..., B, n], normalised over the axis.
namespace ligeia {

/// Keeps logarithms and quotients of vanishing densities finite, with their gradients.
inline constexpr double kTiny = 1e-250;
/// Mass spectra are cut off below this mass, in Msun.
inline constexpr double kLeastMass = 1e-3;
/// A mass peak ends this many sigma above its mean.
inline constexpr double kPeakReach = 5;

/// ln(1 + exp(x)), to double precision.
Tensor log1p_exp(const Tensor& x);

/// x^slope on [low, high].
Tensor power_law(const Axis& axis, const Tensor& slope, const Tensor& low, const Tensor& high);

/// x^slope on [low, high], tapered over [low, low + width].
Tensor tapered_power_law(const Axis& axis, const Tensor& slope, const Tensor& low,
                         const Tensor& high, const Tensor& width);

/// A continuous power law on [low, high] whose slope changes at `knee`.
Tensor broken_power_law(const Axis& axis, const Tensor& slope_below, const Tensor& slope_above,
                        const Tensor& knee, const Tensor& low, const Tensor& high);

/// A Gaussian cut to the axis's own range.
Tensor gaussian(const Axis& axis, const Tensor& mean, const Tensor& sigma);

/// A Gaussian on [low, high].
Tensor cut_gaussian(const Axis& axis, const Tensor& mean, const Tensor& sigma, const Tensor& low,
                    const Tensor& high);

/// A Gaussian on [low, mean + 5 sigma]; zero if that is empty.
Tensor peak(const Axis& axis, const Tensor& mean, const Tensor& sigma, const Tensor& low);

/// The knots of peak(): [..., B, 3].
Tensor peak_knots(const Tensor& mean, const Tensor& sigma, const Tensor& low);

/// `density` times a taper over [low, low + width], renormalised.
Tensor tapered(const Axis& axis, const Tensor& density, const Tensor& low, const Tensor& width);

}  // namespace ligeia
