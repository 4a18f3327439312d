#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ligeia/models/components.hpp"

namespace ligeia {

/// The part of a source's density that depends on its GW distance D alone.
struct DistanceFactor {
  Tensor log1p_z;  ///< [B, n].
  /// ln[psi (dVc/dz) / ((1 + z)^3 dD/dz)], [B, n]: the rate per detector-frame time, with the
  /// Jacobian to detector-frame (m1, m2, D).
  Tensor log_density;
  Tensor log_jacobian;  ///< That Jacobian alone: -ln[(1 + z)^2 dD/dz].
  Tensor valid;         ///< bool [B]: false where D(z) folds or a component's requirement fails.
};

/// What a factor of the density depends on. The spins' variables are those of SpinFactors.
enum class Quantity : std::uint8_t {
  mass_1,
  mass_2,
  ratio,
  magnitude_1,
  magnitude_2,
  tilt_1,
  tilt_2,
  chi_eff,
  first_extra  ///< And on, for each of Model::columns(), scaled to [0, 1].
};

/// A product of factors, and of q^ratio_power if that is defined. Each is given on its axis.
struct Term {
  std::vector<std::pair<Quantity, Tensor>> factors;
  Tensor ratio_power;
};

struct Axes {
  Axis mass;
  Axis ratio;
  Axis unit;  ///< Of spins and further columns.
};

/// Sources whose masses, spins and further columns are independent.
struct Subpopulation {
  MassSpectrum mass;
  Secondary secondary;
  Spin spin;
  std::vector<Extra> extras;  ///< A column that has none here is uniform.
};

/// Evolving parameters change no further beyond this redshift.
inline constexpr double kLastEvolution = 3;

/// A population of mergers in a universe.
struct Model {
  Cosmology cosmology;
  Propagation propagation;
  /// If there are several, their parameters are numbered. With none, there is no rate either.
  std::vector<Subpopulation> subpopulations;
  Rate rate;
  std::optional<Joint> joint;
  /// Subpopulations' parameters that are `name + name_z * z`, held within their domains.
  std::vector<std::string> evolving;
  /// Whether the local rate R0 is a parameter, and the likelihood Poisson's.
  bool poisson = false;
  /// Whether a galaxy survey's 1 + z is the true one times 1 + the parameter photo_z_bias.
  bool photo_z_bias = false;

  /// The components' declarations joined. Components that declare one name share the parameter.
  [[nodiscard]] Declaration declaration() const;
  [[nodiscard]] bool has_spins() const;
  [[nodiscard]] bool has_chi_eff() const;
  /// The further columns that it needs. Throws InputError if two components disagree on one.
  [[nodiscard]] std::vector<Column> columns() const;

  /// Conditions on the parameters that are not linear, which hold at <= 0: [B, M].
  [[nodiscard]] Tensor margins(const Parameters& parameters) const;

  /// `distance` is in Mpc, [n]; see find_redshifts() for `intervals`.
  [[nodiscard]] DistanceFactor distance_factor(const Parameters& parameters, const Tensor& distance,
                                               std::int64_t intervals) const;

  /// A survey's ln(1 + z) less the true one, [B, 1].
  [[nodiscard]] Tensor survey_shift(const Parameters& parameters) const;

  /// The parameters at `redshift`, [Z, B or 1, 1]. Those that evolve are [Z, B, 1], and the others
  /// [1, B, 1].
  [[nodiscard]] Parameters at_redshift(const Parameters& parameters, const Tensor& redshift) const;

  /// Of all subpopulations, [B, K].
  [[nodiscard]] Tensor mass_knots(const Parameters& parameters) const;
  /// The subpopulations' mass spectra, in proportion to their shares.
  [[nodiscard]] Tensor spectrum(const Parameters& parameters, const Axis& mass) const;

  /// Their sum is the density of the masses, times that of the spins over an isotropic one with
  /// magnitudes uniform on [0, 1]. Further columns count likewise, over a uniform density. Terms
  /// that share a factor hold the same tensor. `joint` is left out.
  [[nodiscard]] std::vector<Term> terms(const Parameters& parameters, const Axes& axes) const;

  /// That sum with no table, per Msun^2, at source-frame masses [B, n]. `properties` has a row [n]
  /// for each spin Quantity and one for the logarithm of what a factor of chi_eff is multiplied by,
  /// if there are spins, and then one for each further Quantity. `smoothing` is as for
  /// Axis::exact().
  [[nodiscard]] Tensor mass_density(const Parameters& parameters, const Tensor& mass_1,
                                    const Tensor& mass_2, const Tensor& properties = {},
                                    const Tensor& smoothing = {}) const;

  /// Mergers per detector-frame time, Msun^2 and Mpc, for a local rate of one per Mpc^3, with no
  /// table. Takes detector-frame masses (Msun) and GW distances (Mpc), [n]. Returns [B, n], zero
  /// at invalid points and beyond kMaxRedshift.
  [[nodiscard]] Tensor detector_density(const Parameters& parameters, const Tensor& mass_1,
                                        const Tensor& mass_2, const Tensor& distance,
                                        const Tensor& properties = {},
                                        const Tensor& smoothing = {}) const;
};

/// The distance integral's steps on the direct path.
inline constexpr std::int64_t kExactIntervals = 4096;

struct SubpopulationNames {
  /// One spectrum, or a mixture such as "power_law+peak+peak".
  std::string mass;
  std::string secondary = "conditional_power_law";
  std::string spin = "none";
  std::vector<std::string> extras;
};

/// Components by the names that configs use.
struct ModelNames {
  std::string cosmology = "flat_lcdm";
  std::string propagation = "gr";
  std::string mass;  ///< Empty if there are subpopulations, or only a cosmology is wanted.
  std::string secondary = "conditional_power_law";
  std::string spin = "none";
  std::string rate = "madau_dickinson";
  std::vector<SubpopulationNames> subpopulations;
  std::vector<std::string> evolving;
  bool poisson = false;
  bool photo_z_bias = false;
  std::string joint;
  /// Further components, by the names that they have here. None has a '+'.
  std::map<std::string, OwnComponent> own;
};

/// Throws InputError for an unknown name or a combination that has no meaning.
Model make_model(const ModelNames& names);

}  // namespace ligeia
