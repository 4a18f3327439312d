#include "ligeia/models/model.hpp"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>

#include "ligeia/core/inequality.hpp"
#include "ligeia/models/distances.hpp"
#include "ligeia/models/shapes.hpp"

namespace ligeia {
namespace {

constexpr std::int64_t kExactIntervals = 4096;

template <class Item, class Key = std::identity>
void append_new(std::vector<Item>& to, const std::vector<Item>& from, Key key = {}) {
  for (const Item& item : from) {
    if (std::ranges::find(to, std::invoke(key, item), key) == to.end()) to.push_back(item);
  }
}

/// bool [B]. The slack lets shares such as 0.7, 0.2 and 0.1 sum to 1.
Tensor holds(const Inequality& inequality, const Parameters& parameters) {
  Tensor excess = parameters.constant(inequality.constant);
  for (const auto& [name, coefficient] : inequality.coefficients) {
    excess = excess + coefficient * parameters[name].detach();
  }
  return excess.squeeze(-1) <= 1e-12;
}

}  // namespace

Declaration Model::declaration() const {
  Declaration all;
  for (const Declaration* part : {&cosmology.declares, &propagation.declares, &mass.declares,
                                  &secondary.declares, &rate.declares}) {
    append_new(all.parameters, part->parameters, &ParameterInfo::name);
    append_new(all.requirements, part->requirements);
    append_new(all.prior_constraints, part->prior_constraints);
    append_new(all.simplex, part->simplex);
  }
  return all;
}

DistanceFactor Model::distance_factor(const Parameters& parameters, const Tensor& distance,
                                      std::int64_t intervals) const {
  const Redshifts found = find_redshifts(cosmology, propagation, parameters, distance, intervals);
  Tensor valid = found.monotonic;
  for (const std::string& text : declaration().requirements) {
    valid = valid.logical_and(holds(Inequality::parse(text), parameters));
  }
  const Tensor log_volume = (found.volume_slope / found.distance_slope).clamp_min(kTiny).log();
  return {.log1p_z = found.log1p_z,
          .log_density = rate.log_rate(parameters, found.log1p_z) + log_volume - 3 * found.log1p_z,
          .valid = valid};
}

MassFactors Model::mass_factors(const Parameters& parameters, const Axis& mass_axis,
                                const Axis& ratio_axis) const {
  return secondary.factors(parameters, mass.density(parameters, mass_axis), mass_axis, ratio_axis);
}

Tensor Model::mass_density(const Parameters& parameters, const Tensor& mass_1,
                           const Tensor& mass_2) const {
  const Tensor ratio = mass_2 / mass_1;
  std::vector<Tensor> ratio_knots{parameters.constant(0), parameters.constant(1)};
  if (secondary.ratio_knots) ratio_knots.push_back(secondary.ratio_knots(parameters));
  const Axis ratio_axis = Axis::exact(at::cat(ratio_knots, -1), ratio);
  const Axis mass_axis =
      Axis::exact(mass.knots(parameters).clamp_min(kLeastMass), at::cat({mass_1, mass_2}, -1));
  const MassFactors factors = mass_factors(parameters, mass_axis, ratio_axis);

  const std::int64_t count = mass_1.size(-1);
  Tensor density = mass_axis.at_samples(factors.primary).slice(-1, 0, count) * (ratio <= 1);
  if (factors.secondary.defined()) {
    density = density * mass_axis.at_samples(factors.secondary).slice(-1, count);
  }
  if (factors.ratio.defined()) density = density * ratio_axis.at_samples(factors.ratio);
  if (factors.ratio_power.defined()) density = density * ratio.pow(factors.ratio_power);
  return density;
}

Tensor Model::detector_density(const Parameters& parameters, const Tensor& mass_1,
                               const Tensor& mass_2, const Tensor& distance) const {
  const DistanceFactor factor = distance_factor(parameters, distance, kExactIntervals);
  const Tensor to_source = (-factor.log1p_z).exp();
  const Tensor density =
      mass_density(parameters, mass_1 * to_source, mass_2 * to_source) * factor.log_density.exp();
  const Tensor in_range = factor.log1p_z <= std::log1p(kMaxRedshift);
  return at::where(in_range.logical_and(factor.valid.unsqueeze(-1)), density, 0.0);
}

}  // namespace ligeia
