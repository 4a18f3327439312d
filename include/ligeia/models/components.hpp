#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ligeia/models/axis.hpp"
#include "ligeia/models/parameters.hpp"

/// The five kinds of component in a model. Their functions are float64 tensor operations on a
/// batch of B points. They are recorded once and replayed, so they never call item(), and no
/// branch or shape in them depends on a value. Masses are source-frame, in Msun, and u is
/// ln(1 + z), of shape [B, n] or [1, n].
namespace ligeia {

/// What a component tells priors and configs about itself.
struct Declaration {
  std::vector<ParameterInfo> parameters;
  /// Inequalities outside which the component has no meaning, such as "mmin < mmax".
  std::vector<std::string> requirements;
  /// Inequalities that only restrict the prior.
  std::vector<std::string> prior_constraints;
  /// Mixture shares that sum to at most 1.
  std::vector<std::string> simplex;
};

/// The expansion history of a flat universe. It declares H0, in km/s/Mpc.
struct Cosmology {
  Declaration declares;
  /// E^2 = (H / H0)^2.
  std::function<Tensor(const Parameters&, const Tensor& u)> expansion_squared;
};

/// Xi, the GW distance over the luminosity distance.
struct DistanceRatio {
  Tensor value;
  Tensor log_slope;  ///< d ln Xi / du.
};

struct Propagation {
  Declaration declares;
  std::function<DistanceRatio(const Parameters&, const Tensor& u, const Tensor& expansion_squared)>
      ratio;
};

struct MassSpectrum {
  Declaration declares;
  /// [B, K] masses in any order: the ends of the support, and every edge, kink or narrow feature.
  std::function<Tensor(const Parameters&)> knots;
  /// The normalised density, per Msun.
  std::function<Tensor(const Parameters&, const Axis& mass)> density;
};

/// p(m1, m2) = primary(m1) * secondary(m2) * ratio(q) * q^ratio_power, for q = m2 / m1 <= 1.
/// An undefined factor is absent.
struct MassFactors {
  Tensor primary;      ///< [B, n] on the mass axis.
  Tensor secondary;    ///< [B, n] on the mass axis.
  Tensor ratio;        ///< [B, n] on the ratio axis.
  Tensor ratio_power;  ///< [B, 1].
};

/// How a mass spectrum becomes a density of both masses.
struct Secondary {
  Declaration declares;
  /// Knots inside [0, 1], [B, K]. Optional.
  std::function<Tensor(const Parameters&)> ratio_knots;
  std::function<MassFactors(const Parameters&, const Tensor& spectrum, const Axis& mass,
                            const Axis& ratio)>
      factors;
};

/// The merger rate per comoving volume and source-frame time, psi, with psi(z = 0) = 1.
struct Rate {
  Declaration declares;
  std::function<Tensor(const Parameters&, const Tensor& u)> log_rate;
};

// docs/models.md gives the equations of the built-in components.
Cosmology flat_lcdm();
Cosmology flat_wcdm();
Cosmology flat_w0wacdm();

Propagation general_relativity();
Propagation xi0_propagation();
/// The closed form of a running Planck mass, which holds for flat_lcdm() alone.
Propagation cm_propagation();

MassSpectrum power_law_peak();
MassSpectrum broken_power_law();
MassSpectrum multi_peak();
MassSpectrum smooth_power_laws(int count);

/// For spectra that are tapered over [mmin, mmin + delta_m] themselves.
Secondary conditional_power_law();
Secondary gaussian_ratio();
/// Its density is not normalised: the constant cancels in the scale-free likelihood.
Secondary pairing();

Rate madau_dickinson();
Rate power_law_rate();

}  // namespace ligeia
