#include "ligeia/models/model.hpp"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "ligeia/core/error.hpp"
#include "ligeia/core/inequality.hpp"
#include "ligeia/models/distances.hpp"
#include "ligeia/models/shapes.hpp"
#include "numbered.hpp"
#include "subpopulations.hpp"

namespace ligeia {
namespace {

/// bool [B]. The slack lets shares such as 0.7, 0.2 and 0.1 sum to 1.
Tensor holds(const Inequality& inequality, const Parameters& parameters) {
  Tensor excess = parameters.constant(inequality.constant);
  for (const auto& [name, coefficient] : inequality.coefficients) {
    excess = excess + coefficient * parameters[name].detach();
  }
  return excess.squeeze(-1) <= 1e-12;
}

Term combine(const MassFactors& mass, const SpinFactors& spin) {
  Term term{.factors = {{Quantity::ratio, mass.ratio},
                        {Quantity::mass_1, mass.primary},
                        {Quantity::mass_2, mass.secondary},
                        {Quantity::magnitude_1, spin.magnitude},
                        {Quantity::magnitude_2, spin.magnitude},
                        {Quantity::tilt_1, spin.tilt_1},
                        {Quantity::tilt_2, spin.tilt_2},
                        {Quantity::chi_eff, spin.chi_eff}},
            .ratio_power = mass.ratio_power};
  std::erase_if(term.factors, [](const auto& factor) { return !factor.second.defined(); });
  return term;
}

Term extra_factors(const Subpopulation& one, const Parameters& parameters, const Axis& unit,
                   const std::vector<Column>& columns) {
  Term term;
  for (const Extra& extra : one.extras) {
    const Column& column = extra.column;
    const auto place = std::ranges::find(columns, column) - columns.begin();
    term.factors.emplace_back(
        static_cast<Quantity>(static_cast<int>(Quantity::first_extra) + place),
        column.width() * extra.density(parameters, unit.stretched(column.low, column.high)));
  }
  return term;
}

}  // namespace

Declaration Model::declaration() const {
  Declaration all = cosmology.declares;
  all.add(propagation.declares);
  const int count = static_cast<int>(subpopulations.size());
  all.add(declare_shares("share", "f", count));
  for (int k = 0; k < count; ++k) {
    Declaration own = subpopulations[k].mass.declares;
    own.add(subpopulations[k].secondary.declares);
    own.add(subpopulations[k].spin.declares);
    for (const Extra& extra : subpopulations[k].extras) own.add(extra.declares);
    all.add(count > 1 ? own.numbered(k + 1) : own);
  }
  for (const std::string& name : evolving) {
    const ParameterInfo today = *std::ranges::find(all.parameters, name, &ParameterInfo::name);
    all.parameters.push_back({name + "_z", "d" + today.latex + "/dz", {}, today.unit});
  }
  all.add(rate.declares);
  if (joint) all.add(joint->declares);
  if (poisson) all.parameters.push_back({"R0", "R_0", kNonNegative, "1/Gpc^3/yr"});
  if (photo_z_bias) all.parameters.push_back({"photo_z_bias", R"(\delta_z)", {-0.5, 0.5}});
  return all;
}

bool Model::has_spins() const {
  return std::ranges::any_of(subpopulations, [](const auto& one) { return !!one.spin.factors; });
}

bool Model::has_chi_eff() const {
  return std::ranges::any_of(subpopulations, [](const auto& one) { return one.spin.of_chi_eff; });
}

std::vector<Column> Model::columns() const {
  std::vector<Column> all;
  const auto add = [&](const Column& column) {
    const auto known = std::ranges::find(all, column.name, &Column::name);
    if (known == all.end()) {
      all.push_back(column);
    } else if (*known != column) {
      throw InputError("the column {:?} is declared in two ways; make them agree", column.name);
    }
  };
  for (const Subpopulation& one : subpopulations) {
    for (const Extra& extra : one.extras) add(extra.column);
  }
  if (joint) std::ranges::for_each(joint->columns, add);
  return all;
}

Tensor Model::margins(const Parameters& parameters) const {
  std::vector<Tensor> all{parameters.constant(0).slice(1, 0, 0)};
  for_each_subpopulation(*this, parameters, [&](const Subpopulation& one, const Parameters& p) {
    if (one.spin.margins) all.push_back(one.spin.margins(p));
  });
  return at::cat(all, -1);
}

DistanceFactor Model::distance_factor(const Parameters& parameters, const Tensor& distance,
                                      std::int64_t intervals) const {
  const Redshifts found = find_redshifts(cosmology, propagation, parameters, distance, intervals);
  Tensor valid = found.monotonic;
  for (const std::string& text : declaration().requirements) {
    valid = valid.logical_and(holds(Inequality::parse(text), parameters));
  }
  if (subpopulations.empty()) return {.log1p_z = found.log1p_z, .valid = valid};
  const Tensor log_volume = (found.volume_slope / found.distance_slope).clamp_min(kTiny).log();
  return {.log1p_z = found.log1p_z,
          .log_density = rate.log_rate(parameters, found.log1p_z) + log_volume - 3 * found.log1p_z,
          .log_jacobian = -found.log1p_z - found.distance_slope.clamp_min(kTiny).log(),
          .valid = valid};
}

Tensor Model::survey_shift(const Parameters& parameters) const {
  return photo_z_bias ? parameters["photo_z_bias"].log1p() : parameters.constant(0);
}

Parameters Model::at_redshift(const Parameters& parameters, const Tensor& redshift) const {
  const std::vector<ParameterInfo> declared = declaration().parameters;
  return parameters.transformed([&](const std::string& name, const Tensor& today) {
    if (std::ranges::count(evolving, name) == 0) return today.unsqueeze(0);
    const Domain domain = std::ranges::find(declared, name, &ParameterInfo::name)->domain;
    return (today + parameters[name + "_z"] * redshift.clamp_max(kLastEvolution))
        .clamp(domain.low, domain.high);
  });
}

Tensor Model::mass_knots(const Parameters& parameters) const {
  std::vector<Tensor> knots;
  for_each_subpopulation(*this, parameters, [&](const Subpopulation& one, const Parameters& p) {
    knots.push_back(one.mass.knots(p));
    if (one.secondary.mass_knots) knots.push_back(one.secondary.mass_knots(p));
  });
  return knots.size() == 1 ? knots[0] : at::cat(knots, -1);
}

Tensor Model::spectrum(const Parameters& parameters, const Axis& mass) const {
  const Tensor weights = shares(parameters, "share", static_cast<int>(subpopulations.size()));
  Tensor total = parameters.constant(0);
  for_each_subpopulation(*this, parameters, [&](const Subpopulation& one, const Parameters& p) {
    total = total + weights[&one - subpopulations.data()] * one.mass.density(p, mass);
  });
  return total;
}

std::vector<Term> Model::terms(const Parameters& parameters, const Axes& axes) const {
  const int count = static_cast<int>(subpopulations.size());
  std::vector<Term> all;
  for_each_subpopulation(*this, parameters, [&](const Subpopulation& one, const Parameters& p) {
    std::vector<MassFactors> masses =
        one.secondary.factors(p, one.mass.density(p, axes.mass), axes.mass, axes.ratio);
    if (count > 1) {
      const Tensor share = shares(parameters, "share", count)[&one - subpopulations.data()];
      std::map<const void*, Tensor> scaled;
      for (MassFactors& mass : masses) {
        Tensor& primary = scaled[mass.primary.unsafeGetTensorImpl()];
        if (!primary.defined()) primary = share * mass.primary;
      }
      for (MassFactors& mass : masses) mass.primary = scaled[mass.primary.unsafeGetTensorImpl()];
    }
    const Term further = extra_factors(one, p, axes.unit, columns());
    for (const SpinFactors& spin :
         one.spin.factors ? one.spin.factors(p, axes.unit) : std::vector<SpinFactors>(1)) {
      for (const MassFactors& mass : masses) {
        std::ranges::copy(further.factors,
                          std::back_inserter(all.emplace_back(combine(mass, spin)).factors));
      }
    }
  });
  return all;
}

}  // namespace ligeia
