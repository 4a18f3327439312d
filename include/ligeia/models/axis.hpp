#pragma once

#include <cstdint>
#include <functional>

#include "ligeia/models/parameters.hpp"

namespace ligeia {

/// The n values of one variable (a source-frame mass in Msun, or a mass ratio) at which a model
/// is asked for a density, with a quadrature rule over them.
///
/// Models build edges, tapers, peaks and normalisers from these methods alone. One piece of model
/// code then gives exact values at samples, tables in which features narrower than a cell keep
/// their mass, and the smoothed tables from which gradient samplers take their force.
///
/// Arguments are float64 [..., B, 1] and results [..., B, n].
class Axis {
 public:
  /// `nodes` even steps in ln m that cover `knots` [B, K]. No feature is narrower than two cells
  /// or, if given, than `smoothing` [B, 1], a width in ln m.
  static Axis log_table(const Tensor& knots, std::int64_t nodes, const Tensor& smoothing = {});

  /// `nodes` even steps from 0 to 1.
  static Axis unit_table(std::int64_t nodes, const at::TensorOptions& options);

  /// The model as defined, at `samples` [B, S]. Quadrature nodes come first, crowded towards each
  /// of `knots` [B, K]; at_samples() drops them. `smoothing` is as for log_table().
  static Axis exact(const Tensor& knots, const Tensor& samples, const Tensor& smoothing = {});

  /// An axis on [0, 1], moved to [low, high].
  [[nodiscard]] Axis stretched(double low, double high) const;

  [[nodiscard]] const Tensor& value() const { return value_; }
  [[nodiscard]] const Tensor& log_value() const { return log_value_; }
  /// For [0, 1]: value(), but off the ends. There, a table has the value that gives its end cells
  /// the right mean of a logarithm.
  [[nodiscard]] Tensor inner_value() const;

  /// A table's first coordinate and its step, [B, 2].
  [[nodiscard]] const Tensor& grid() const { return grid_; }
  [[nodiscard]] Tensor at_samples(const Tensor& values) const;

  /// The hard edges: 1 from `edge` upwards, 1 up to `edge`, and both.
  [[nodiscard]] Tensor above(const Tensor& edge) const;
  [[nodiscard]] Tensor below(const Tensor& edge) const;
  [[nodiscard]] Tensor between(const Tensor& low, const Tensor& high) const;

  /// ln S, where the Planck taper S rises from 0 at `start` to 1 at `start + width`.
  [[nodiscard]] Tensor log_taper(const Tensor& start, const Tensor& width) const;
  /// The same, falling from 1 at `end - width` to 0 at `end`.
  [[nodiscard]] Tensor log_falling_taper(const Tensor& end, const Tensor& width) const;

  /// The width to give a Gaussian at `mean`: `sigma`, unless that is too narrow for this axis.
  [[nodiscard]] Tensor peak_width(const Tensor& mean, const Tensor& sigma) const;

  /// `shape` over its integral; zero if that is zero.
  [[nodiscard]] Tensor normalise(const Tensor& shape) const;

  /// exp(log_shape) * window, normalised. `log_shape` may be far beyond exp's range.
  [[nodiscard]] Tensor density(const Tensor& log_shape, const Tensor& window) const;

  /// The integral of `integrand` from `low` to the lesser of each value and `high`. The integrand
  /// vanishes below `low`, which is positive, and is smooth above it.
  [[nodiscard]] Tensor cumulative(const std::function<Tensor(const Axis&)>& integrand,
                                  const Tensor& low, const Tensor& high) const;

  /// The integral of upper(x) lower(y) over y < x, [..., B, 1].
  [[nodiscard]] Tensor ordered_integral(const Tensor& upper, const Tensor& lower) const;

 private:
  explicit Axis(const Tensor& value);
  Axis(Tensor value, Tensor log_value);
  [[nodiscard]] bool is_table() const { return grid_.defined(); }
  [[nodiscard]] Tensor ramp(const Tensor& inside, const Tensor& edge) const;
  [[nodiscard]] Tensor weighted(const Tensor& values) const;
  [[nodiscard]] Tensor narrowest(const Tensor& at) const;

  Tensor value_;
  Tensor log_value_;
  Tensor weights_;  ///< Quadrature weights of the leading values.
  Tensor grid_;
  Tensor resolution_;  ///< The narrowest feature in the axis's coordinate, if any is set.
  bool logarithmic_ = false;
};

}  // namespace ligeia
