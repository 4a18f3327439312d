#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>

#include "ligeia/models/distances.hpp"
#include "ligeia/models/shapes.hpp"
#include "subpopulations.hpp"

// A model at given sources, with no tables.
namespace ligeia {
namespace {

/// An evolving density is a parabola in z across a slice of this width in ln(1 + z).
constexpr double kSlice = 0.02;
constexpr std::int64_t kUnitSpins = 5;

/// The rows of the spins, which come first.
std::int64_t spin_rows(const Model& model) { return model.has_spins() ? kUnitSpins + 1 : 0; }

Axes exact_axes(const Model& model, const Parameters& parameters, const Tensor& mass_1,
                const Tensor& mass_2, const Tensor& properties, const Tensor& smoothing) {
  std::vector<Tensor> ratio_knots{parameters.constant(0), parameters.constant(1)};
  std::vector<Tensor> unit_knots = ratio_knots;
  for_each_subpopulation(model, parameters, [&](const Subpopulation& one, const Parameters& p) {
    if (one.secondary.ratio_knots) ratio_knots.push_back(one.secondary.ratio_knots(p));
    if (one.spin.knots) unit_knots.push_back(one.spin.knots(p));
    for (const Extra& extra : one.extras)
      unit_knots.push_back(
          ((extra.knots(p) - extra.column.low) / extra.column.width()).clamp(0, 1));
  });
  const Axis ratio = Axis::exact(at::cat(ratio_knots, -1).clamp(0, 1), mass_2 / mass_1);
  const Axis mass = Axis::exact(model.mass_knots(parameters).clamp_min(kLeastMass),
                                at::cat({mass_1, mass_2}, -1), smoothing);
  if (!properties.defined()) return {mass, ratio, ratio};
  const std::int64_t first_extra = spin_rows(model);
  const Tensor values = at::cat({properties.slice(0, 0, std::min(first_extra, kUnitSpins)),
                                 properties.slice(0, first_extra)});
  return {mass, ratio,
          Axis::exact(at::cat(unit_knots, -1), values.flatten().expand({mass_1.size(0), -1}))};
}

Tensor joint_factor(const Model& model, const Joint& joint, const Parameters& parameters,
                    Sources sources, const Tensor& properties) {
  const std::vector<Column> all = model.columns();
  for (const Column& column : joint.columns) {
    const auto row = spin_rows(model) + (std::ranges::find(all, column) - all.begin());
    sources.columns.push_back(column.low + column.width() * properties.narrow(0, row, 1));
  }
  return joint.factor(parameters, sources);
}

/// Normalisers change with redshift, so each sample would need quadratures of its own.
Tensor slice_density(const Model& model, const Parameters& parameters, const Tensor& redshift,
                     const Tensor& mass_1, const Tensor& mass_2, const Tensor& properties,
                     const Tensor& smoothing) {
  const Tensor low = redshift.detach().amin(-1, true);
  const Tensor half = (redshift.detach().amax(-1, true) - low) / 2 + 1e-6;
  const Tensor nodes = at::stack({low, low + half, low + 2 * half});
  const Tensor at_nodes =
      model
          .mass_density(model.at_redshift(parameters, nodes).flattened(3), mass_1.repeat({3, 1}),
                        mass_2.repeat({3, 1}), properties, smoothing)
          .unflatten(0, {3, -1});
  const Tensor t = (redshift - low) / half - 1;
  return (at_nodes * at::stack({t * (t - 1) / 2, 1 - t * t, t * (t + 1) / 2})).sum(0).clamp_min(0);
}

Tensor evolving_density(const Model& model, const Parameters& parameters, const Tensor& log1p_z,
                        const Tensor& mass_1, const Tensor& mass_2, const Tensor& properties,
                        const Tensor& smoothing) {
  const Tensor held = log1p_z.clamp_max(std::log1p(kLastEvolution));
  // Redshift rises with distance at every valid point, so one order serves them all.
  const auto [slices, order] = (held.detach().nan_to_num().amax(0) / kSlice).floor().sort();
  const Tensor counts = std::get<2>(at::unique_consecutive(slices, false, true));
  std::vector<Tensor> parts;
  for (const Tensor& rows : order.split_with_sizes(
           at::IntArrayRef(counts.const_data_ptr<std::int64_t>(), counts.numel()))) {
    const auto own = [&](const Tensor& all) {
      return all.defined() ? all.index_select(-1, rows) : all;
    };
    parts.push_back(slice_density(model, parameters, own(held).expm1(), own(mass_1), own(mass_2),
                                  own(properties), smoothing));
  }
  return at::cat(parts, -1).index_select(-1, order.argsort());
}

}  // namespace

Tensor Model::mass_density(const Parameters& parameters, const Tensor& mass_1, const Tensor& mass_2,
                           const Tensor& properties, const Tensor& smoothing) const {
  TORCH_CHECK(
      (properties.defined() ? properties.size(0) : 0) == spin_rows(*this) + std::ssize(columns()),
      "Model: it needs the sources' spins and further columns, if it has any");
  const Axes axes = exact_axes(*this, parameters, mass_1, mass_2, properties, smoothing);
  const std::int64_t count = mass_1.size(-1);
  const auto at_sources = [&](Quantity quantity, const Tensor& values) {
    if (quantity == Quantity::ratio) return axes.ratio.at_samples(values);
    const bool of_mass = quantity < Quantity::ratio;
    const Quantity first = has_spins() ? Quantity::magnitude_1 : Quantity::first_extra;
    const std::int64_t place =
        static_cast<std::int64_t>(quantity) - (of_mass ? 0 : static_cast<int>(first));
    const Tensor own =
        (of_mass ? axes.mass : axes.unit).at_samples(values).narrow(-1, place * count, count);
    return quantity == Quantity::chi_eff ? own * properties[kUnitSpins].exp() : own;
  };
  const Tensor ratio = mass_2 / mass_1;
  Tensor total = parameters.constant(0);
  for (const Term& term : terms(parameters, axes)) {
    Tensor product = (ratio <= 1).to(at::kDouble);
    if (term.ratio_power.defined()) product = product * ratio.pow(term.ratio_power);
    for (const auto& [quantity, values] : term.factors)
      product = product * at_sources(quantity, values);
    total = total + product;
  }
  return total;
}

Tensor Model::detector_density(const Parameters& parameters, const Tensor& mass_1,
                               const Tensor& mass_2, const Tensor& distance,
                               const Tensor& properties, const Tensor& smoothing) const {
  const DistanceFactor factor = distance_factor(parameters, distance, kExactIntervals);
  const Tensor to_source = (-factor.log1p_z).exp();
  const Tensor source_1 = mass_1 * to_source;
  const Tensor source_2 = mass_2 * to_source;
  Tensor density = evolving.empty()
                       ? mass_density(parameters, source_1, source_2, properties, smoothing)
                       : evolving_density(*this, parameters, factor.log1p_z, source_1, source_2,
                                          properties, smoothing);
  if (joint) {
    const Sources sources{source_1, source_2, factor.log1p_z.expm1()};
    density = density * joint_factor(*this, *joint, parameters, sources, properties);
  }
  const Tensor in_range = factor.log1p_z <= std::log1p(kMaxRedshift);
  return at::where(in_range.logical_and(factor.valid.unsqueeze(-1)),
                   density * factor.log_density.exp(), 0.0);
}

}  // namespace ligeia
