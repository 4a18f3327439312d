#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "ligeia/core/column.hpp"
#include "ligeia/models/axis.hpp"
#include "ligeia/models/parameters.hpp"

/// The kinds of component in a model. Their functions are float64 tensor operations on a
/// batch of B points. They are recorded once and replayed, so they never call item(), and no
/// branch or shape in them depends on a value. Masses are source-frame, in Msun, and u is
/// ln(1 + z), of shape [B, n] or [1, n]. In a model that evolves, densities and factors are asked
/// for with a leading dimension more, of redshifts or 1.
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

  /// Adds what is not here yet.
  void add(const Declaration& other);
  [[nodiscard]] bool has(const std::string& name) const;
  /// With "_number" after each name. Parameters::numbered() undoes it.
  [[nodiscard]] Declaration numbered(int number) const;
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
  /// Optional: the m2 below which a pairing has another power of q, [B, 1].
  std::function<Tensor(const Parameters&)> pairing_break;
};

/// A term of p(m1, m2): primary(m1) * secondary(m2) * ratio(q) * q^ratio_power, for q = m2 / m1
/// <= 1. An undefined factor is absent.
struct MassFactors {
  Tensor primary;      ///< [B, n] on the mass axis.
  Tensor secondary;    ///< [B, n] on the mass axis.
  Tensor ratio;        ///< [B, n] on the ratio axis.
  Tensor ratio_power;  ///< [B, 1].
};

/// How a mass spectrum becomes a density of both masses.
struct Secondary {
  Declaration declares;
  /// Optional: further knots in mass, and knots in q, [B, K].
  std::function<Tensor(const Parameters&)> mass_knots;
  std::function<Tensor(const Parameters&)> ratio_knots;
  /// Terms whose sum is normalised.
  std::function<std::vector<MassFactors>(const Parameters&, const Tensor& spectrum,
                                         const Axis& mass, const Axis& ratio)>
      factors;
};

/// A term of the spins' density. Its factors are densities on [0, 1], [B, n]: of each magnitude, of
/// (1 + cos tilt) / 2 and of (1 + chi_eff) / 2. An undefined factor is flat. With one of chi_eff,
/// the other variables follow the isotropic law at that chi_eff and q.
struct SpinFactors {
  Tensor magnitude;
  Tensor tilt_1;
  Tensor tilt_2;
  Tensor chi_eff;
};

/// With no functions, spins are isotropic and their magnitudes uniform.
struct Spin {
  Declaration declares;
  std::function<Tensor(const Parameters&)> knots;  ///< In [0, 1], [B, K].
  std::function<std::vector<SpinFactors>(const Parameters&, const Axis&)> factors;
  /// Optional: conditions that are not linear, which hold at <= 0. [B, M].
  std::function<Tensor(const Parameters&)> margins;
  bool of_chi_eff = false;
};

/// The merger rate per comoving volume and source-frame time, psi, with psi(z = 0) = 1.
struct Rate {
  Declaration declares;
  std::function<Tensor(const Parameters&, const Tensor& u)> log_rate;
  /// Optional: two parameters that leave psi as it is when each becomes minus the other.
  std::optional<std::pair<std::string, std::string>> mirrored;
};

/// The law of a further column of the samples.
struct Extra {
  Declaration declares;
  Column column;
  std::function<Tensor(const Parameters&)> knots;  ///< Within the column's range, [B, K].
  /// The normalised density, on an axis that spans that range.
  std::function<Tensor(const Parameters&, const Axis&)> density;
};

/// Sources one by one, [B, n] or [1, n].
struct Sources {
  Tensor mass_1;
  Tensor mass_2;
  Tensor redshift;
  std::vector<Tensor> columns;  ///< One for each of Joint::columns.
};

/// A factor of the density that is no product of tables. Its model takes the direct path.
struct Joint {
  Declaration declares;
  std::vector<Column> columns;
  std::function<Tensor(const Parameters&, const Sources&)> factor;
};

using Component =
    std::variant<Cosmology, Propagation, MassSpectrum, Secondary, Spin, Rate, Extra, Joint>;

/// A component that a user wrote.
struct OwnComponent {
  Component component;
  std::string reference;  ///< A name that finds it from any folder.
  std::string checksum;   ///< Of its code.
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
MassSpectrum broken_power_law_two_peaks();
MassSpectrum fullpop4(int peak_count);
MassSpectrum spline_power_law(int knots);
MassSpectrum gaussian_process(int nodes);
MassSpectrum single_power_law();
MassSpectrum single_peak();
/// The parts' parameters are numbered.
MassSpectrum mixture(const std::vector<MassSpectrum>& parts);

/// For spectra that are tapered over [mmin, mmin + delta_m] themselves.
Secondary conditional_power_law();
Secondary own_taper_power_law();
Secondary gaussian_ratio();
Secondary flat_ratio();
Secondary pairing();
Secondary broken_pairing(const std::function<Tensor(const Parameters&)>& knee);

Spin no_spin();
Spin default_spin();
Spin gwtc4_spin();
Spin gaussian_chi_eff();

Rate madau_dickinson();
Rate power_law_rate();

}  // namespace ligeia
