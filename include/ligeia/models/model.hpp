#pragma once

#include <cstdint>
#include <string>

#include "ligeia/models/components.hpp"

namespace ligeia {

/// The part of a source's density that depends on its GW distance D alone.
struct DistanceFactor {
  Tensor log1p_z;  ///< [B, n].
  /// ln[psi (dVc/dz) / ((1 + z)^3 dD/dz)], [B, n]: the rate per detector-frame time, with the
  /// Jacobian to detector-frame (m1, m2, D).
  Tensor log_density;
  Tensor valid;  ///< bool [B]: false where D(z) folds or a component's requirement fails.
};

/// A population of mergers in a universe.
struct Model {
  Cosmology cosmology;
  Propagation propagation;
  MassSpectrum mass;
  Secondary secondary;
  Rate rate;

  /// The components' declarations joined. Components that declare one name share the parameter.
  [[nodiscard]] Declaration declaration() const;

  /// `distance` is in Mpc, [n]; see find_redshifts() for `intervals`.
  [[nodiscard]] DistanceFactor distance_factor(const Parameters& parameters, const Tensor& distance,
                                               std::int64_t intervals) const;

  [[nodiscard]] MassFactors mass_factors(const Parameters& parameters, const Axis& mass_axis,
                                         const Axis& ratio_axis) const;

  /// p(m1, m2) per Msun^2, with no table, at source-frame masses [B, n].
  [[nodiscard]] Tensor mass_density(const Parameters& parameters, const Tensor& mass_1,
                                    const Tensor& mass_2) const;

  /// Mergers per detector-frame time, Msun^2 and Mpc, for a local rate of one per Mpc^3, with no
  /// table. Takes detector-frame masses (Msun) and GW distances (Mpc), [n]. Returns [B, n], zero
  /// at invalid points and beyond kMaxRedshift.
  [[nodiscard]] Tensor detector_density(const Parameters& parameters, const Tensor& mass_1,
                                        const Tensor& mass_2, const Tensor& distance) const;
};

/// Components by the names that configs use.
struct ModelNames {
  std::string cosmology = "flat_lcdm";
  std::string propagation = "gr";
  std::string mass;
  std::string secondary = "conditional_power_law";
  std::string rate = "madau_dickinson";
};

/// Throws InputError for an unknown name or a combination that has no meaning.
Model make_model(const ModelNames& names);

}  // namespace ligeia
