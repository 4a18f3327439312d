#include "ligeia/models/shapes.hpp"

#include <ATen/ATen.h>

namespace ligeia {
namespace {

Tensor log_gaussian(const Axis& axis, const Tensor& mean, const Tensor& sigma) {
  const Tensor offset = axis.value() - mean;
  return offset * offset * (-0.5 / (sigma * sigma));
}

}  // namespace

Tensor log1p_exp(const Tensor& x) { return at::softplus(x, /*beta=*/1, /*threshold=*/40); }

Tensor power_law(const Axis& axis, const Tensor& slope, const Tensor& low, const Tensor& high) {
  return axis.density(slope * axis.log_value(), axis.between(low, high));
}

Tensor tapered_power_law(const Axis& axis, const Tensor& slope, const Tensor& low,
                         const Tensor& high, const Tensor& width) {
  return axis.density(slope * axis.log_value() + axis.log_taper(low, width), axis.below(high));
}

Tensor broken_power_law(const Axis& axis, const Tensor& slope_below, const Tensor& slope_above,
                        const Tensor& knee, const Tensor& low, const Tensor& high) {
  const Tensor beyond = (axis.log_value() - knee.log()).clamp_min(0);
  return axis.density(slope_below * axis.log_value() + (slope_above - slope_below) * beyond,
                      axis.between(low, high));
}

Tensor gaussian(const Axis& axis, const Tensor& mean, const Tensor& sigma) {
  return axis.density(log_gaussian(axis, mean, axis.peak_width(mean, sigma)),
                      at::ones_like(axis.value()));
}

Tensor cut_gaussian(const Axis& axis, const Tensor& mean, const Tensor& sigma, const Tensor& low,
                    const Tensor& high) {
  return axis.density(log_gaussian(axis, mean, axis.peak_width(mean, sigma)),
                      axis.between(low, high));
}

Tensor peak(const Axis& axis, const Tensor& mean, const Tensor& sigma, const Tensor& low) {
  const Tensor width = axis.peak_width(mean, sigma);
  return axis.density(log_gaussian(axis, mean, width),
                      axis.between(low, mean + kPeakReach * width));
}

Tensor peak_knots(const Tensor& mean, const Tensor& sigma, const Tensor& low) {
  const Tensor reach = kPeakReach * sigma;
  return at::maximum(at::cat({mean - reach, mean, mean + reach}, -1), low);
}

Tensor tapered(const Axis& axis, const Tensor& density, const Tensor& low, const Tensor& width) {
  return axis.normalise(density * axis.log_taper(low, width).exp());
}

}  // namespace ligeia
