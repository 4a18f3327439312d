#include "ligeia/models/axis.hpp"

#include <ATen/ATen.h>

#include <cmath>
#include <numbers>
#include <utility>

#include "ligeia/models/shapes.hpp"
#include "quadrature.hpp"

namespace ligeia {
namespace {

constexpr double kCellsPerFeature = 2;
constexpr std::int64_t kPaddingCells = 8;
/// A Gaussian's least sigma, as a share of the least feature width: 0.7 of a cell, at which its
/// sum over nodes is within 2e-4 of its integral.
constexpr double kSigmaPerFeature = 0.35;
/// Stands in for a zero width.
constexpr double kHair = 1e-12;

/// A smooth maximum that leaves `width` almost unchanged once it is a few times `least`.
Tensor at_least(const Tensor& width, const Tensor& least) {
  return (width.square().square() + least.square().square()).sqrt().sqrt();
}

/// ln S at a share of the way through a Planck taper.
Tensor log_planck(const Tensor& share) {
  const Tensor t = share.clamp(kHair, 1 - kHair);
  return -log1p_exp((1 - 2 * t) / (t - t * t));
}

/// Panel edges on [0, 1] that shrink geometrically towards both ends.
Tensor graded_panels(const at::TensorOptions& options) {
  const Tensor lower = at::logspace(-8, std::log10(0.5), 45, 10, options);
  const Tensor zero = at::zeros({1}, options);
  return at::cat({zero, lower, 1 - lower.flip(0).slice(0, 1), 1 - zero});
}

}  // namespace

Axis::Axis(const Tensor& value) : Axis(value, value.clamp_min(kTiny).log()) {}

Axis::Axis(Tensor value, Tensor log_value)
    : value_(std::move(value)), log_value_(std::move(log_value)) {}

Axis Axis::log_table(const Tensor& knots, std::int64_t nodes, const Tensor& smoothing) {
  const Tensor log_knots = knots.detach().clamp_min(kLeastMass).log();
  const Tensor padding = smoothing.defined() ? 2 * smoothing : at::zeros({1}, knots.options());
  const Tensor low = log_knots.amin(-1, true) - padding;
  const Tensor span = (log_knots.amax(-1, true) + padding - low).clamp_min(0.01);
  // The grid follows the support in discrete jumps, so that it has no derivative to account for.
  constexpr double kJump = std::numbers::ln2 / 8;
  const Tensor step = (((span / (nodes - 2 * kPaddingCells)).log() / kJump).ceil() * kJump).exp();
  const Tensor origin = ((low / step).ceil() - kPaddingCells) * step;

  const Tensor log_mass = origin + step * at::arange(nodes, knots.options());
  Axis axis(log_mass.exp(), log_mass);
  axis.weights_ = axis.value_ * step;
  axis.grid_ = at::cat({origin, step}, -1);
  axis.resolution_ = kCellsPerFeature * step;
  if (smoothing.defined()) axis.resolution_ = at::maximum(axis.resolution_, smoothing);
  axis.logarithmic_ = true;
  return axis;
}

Axis Axis::unit_table(std::int64_t nodes, const at::TensorOptions& options) {
  const double step = 1.0 / static_cast<double>(nodes - 1);
  Axis axis(at::linspace(0, 1, nodes, options).unsqueeze(0));
  const Tensor inner = ((axis.value_ - 0.5).abs() < 0.5 - step / 2).to(at::kDouble);
  axis.weights_ = (1 + inner) * (step / 2);
  axis.grid_ = axis.value_.slice(-1, 0, 2);
  axis.resolution_ = at::full({1, 1}, kCellsPerFeature * step, options);
  return axis;
}

Axis Axis::exact(const Tensor& knots, const Tensor& samples, const Tensor& smoothing) {
  const Tensor sorted = std::get<0>(knots.sort(-1)).unsqueeze(-1);
  const QuadratureRule rule =
      gauss_legendre(sorted.slice(1, 0, -1) + sorted.diff(1, 1) * graded_panels(knots.options()));
  Axis axis(at::cat({rule.nodes.flatten(1), samples}, -1));
  axis.weights_ = rule.weights.flatten(1);
  axis.resolution_ = smoothing;
  axis.logarithmic_ = true;
  return axis;
}

Axis Axis::stretched(double low, double high) const {
  Axis axis(low + (high - low) * value_);
  axis.weights_ = (high - low) * weights_;
  axis.grid_ = grid_;
  if (is_table()) axis.resolution_ = (high - low) * resolution_;
  return axis;
}

Tensor Axis::at_samples(const Tensor& values) const { return values.slice(-1, weights_.size(-1)); }

Tensor Axis::inner_value() const {
  const double least =
      is_table() ? std::exp(-2.0) / static_cast<double>(value_.size(-1) - 1) : kHair;
  return value_.clamp(least, 1 - least);
}

Tensor Axis::narrowest(const Tensor& at) const {
  if (!resolution_.defined()) return at::full_like(at, kHair);
  return logarithmic_ ? resolution_ * at.abs() + kHair : resolution_;
}

Tensor Axis::ramp(const Tensor& inside, const Tensor& edge) const {
  if (!resolution_.defined()) return (inside >= 0).to(at::kDouble);
  const Tensor t = (inside * (2 / narrowest(edge))).clamp(-1, 1);
  return 0.5 + t * (0.75 - 0.25 * t * t);
}

Tensor Axis::above(const Tensor& edge) const { return ramp(value_ - edge, edge); }

Tensor Axis::below(const Tensor& edge) const { return ramp(edge - value_, edge); }

Tensor Axis::between(const Tensor& low, const Tensor& high) const {
  return above(low) * below(high);
}

Tensor Axis::log_taper(const Tensor& start, const Tensor& width) const {
  const Tensor widened = at_least(width, narrowest(start));
  const Tensor first = start + (width - widened) / 2;
  return log_planck((value_ - first) * widened.reciprocal());
}

Tensor Axis::log_falling_taper(const Tensor& end, const Tensor& width) const {
  const Tensor widened = at_least(width, narrowest(end));
  const Tensor last = end - (width - widened) / 2;
  return log_planck((last - value_) * widened.reciprocal());
}

Tensor Axis::peak_width(const Tensor& mean, const Tensor& sigma) const {
  // An exact axis needs room for distinct quadrature nodes under the peak.
  return at_least(sigma, (resolution_.defined() ? kSigmaPerFeature : 1e4) * narrowest(mean));
}

Tensor Axis::weighted(const Tensor& values) const {
  return values.slice(-1, 0, weights_.size(-1)) * weights_;
}

Tensor Axis::normalise(const Tensor& shape) const {
  return shape * (weighted(shape).sum(-1, true) + 1e-100).reciprocal();
}

Tensor Axis::ordered_integral(const Tensor& upper, const Tensor& lower) const {
  const Tensor pieces = weighted(lower);
  return (weighted(upper) * pieces.cumsum(-1).sub(pieces, 0.5)).sum(-1, true);
}

Tensor Axis::density(const Tensor& log_shape, const Tensor& window) const {
  const Tensor peak = at::where(window > 0, log_shape.detach(), -1 / kTiny).amax(-1, true);
  // The cap acts only outside the window, where the shape could otherwise overflow.
  return normalise((log_shape - peak).clamp_max(1).exp() * window);
}

Tensor Axis::cumulative(const std::function<Tensor(const Axis&)>& integrand, const Tensor& low,
                        const Tensor& high) const {
  if (is_table()) {
    const Tensor pieces = integrand(*this) * below(high) * weights_;
    return pieces.cumsum(-1) - pieces / 2;
  }
  const auto integrand_at = [&](const Tensor& values) {
    Axis axis(values);
    axis.resolution_ = resolution_;
    axis.logarithmic_ = logarithmic_;
    return integrand(axis);
  };
  // Smoothing takes a taper below its start.
  const Tensor start = resolution_.defined() ? low - narrowest(low) : low;
  // Inside a taper the integral grows by many e-folds a panel, but its logarithm stays smooth.
  const Tensor span = (high - start).clamp_min(1e-3);
  const Tensor edges = start + span * at::logspace(-9, 0, 1200, 10, low.options());
  const QuadratureRule rule = gauss_legendre(at::cat({start, edges}, -1));
  const Tensor values = integrand_at(rule.nodes.flatten(1)).view_as(rule.nodes);
  const Tensor totals = (values * rule.weights).sum(-1).cumsum(-1) + kTiny;
  const Tensor slopes = integrand_at(edges);
  if (!resolution_.defined()) return hermite(edges, totals.log(), slopes / totals, value_).exp();
  // The panels do not crowd towards a smoothed taper's start, so the cubics are kept monotonic.
  const Tensor most = 3 * totals.diff() / edges.diff();
  const Tensor held = at::minimum(slopes, at::minimum(at::cat({most, most.slice(-1, -1)}, -1),
                                                      at::cat({most.slice(-1, 0, 1), most}, -1)));
  return hermite(edges, totals, held, value_).clamp_min(kTiny);
}

}  // namespace ligeia
