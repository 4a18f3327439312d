#pragma once

#include <array>

#include "ligeia/data/catalog.hpp"

namespace ligeia {

/// The density of chi_eff at mass ratio q, for isotropic spins with magnitudes uniform up to
/// `spin_max`.
double chi_eff_prior(double chi_eff, double q, double spin_max);

/// A sample's spins, as Model::mass_density() takes them. The last is zero unless `with_chi_eff`.
using SpinColumns = std::array<double, 6>;
SpinColumns spin_columns(const MergerSamples& samples, std::size_t row, bool with_chi_eff);

/// Models give spins' densities relative to magnitudes that reach 1, and priors relative to
/// spin_max. This makes up the difference.
inline double spin_range_factor(const MergerSamples& samples) {
  return samples.spin_max * samples.spin_max;
}

/// The density that a sample was drawn under, relative to what a model's terms are relative to.
inline double drawn_density(const MergerSamples& samples, std::size_t row, bool with_spins) {
  double density = samples.prior[row] / (with_spins ? spin_range_factor(samples) : 1);
  for (const ExtraColumn& extra : samples.extras)
    density *= extra.prior[row] * extra.column.width();
  return density;
}

/// A further column's value, scaled to [0, 1].
inline double unit_value(const ExtraColumn& extra, std::size_t row) {
  return (extra.values[row] - extra.column.low) / extra.column.width();
}

}  // namespace ligeia
