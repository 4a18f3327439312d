#pragma once

#include <cstdint>

#include "ligeia/core/constants.hpp"
#include "ligeia/models/components.hpp"

namespace ligeia {

/// No source lies beyond this redshift.
inline constexpr double kMaxRedshift = 20;

/// What a cosmology makes of n GW distances D.
struct Redshifts {
  /// u = ln(1 + z), [B, n]. It stops growing a little past kMaxRedshift.
  Tensor log1p_z;
  Tensor distance_slope;  ///< dD/du in Mpc, [B, n].
  Tensor volume_slope;    ///< All-sky dVc/du in Mpc^3, [B, n].
  Tensor monotonic;       ///< Whether D rises with z throughout, bool [B].
};

/// Inverts D(z) at `distance` (Mpc, float64 [n]), differentiably in every parameter. The distance
/// integral is taken over `intervals` steps, and its error falls as their fourth power.
Redshifts find_redshifts(const Cosmology& cosmology, const Propagation& propagation,
                         const Parameters& parameters, const Tensor& distance,
                         std::int64_t intervals);

/// The all-sky dVc/du in Mpc^3 at u = ln(1 + z), [B, n]. u must rise from near 0 in small steps.
Tensor volume_slopes(const Cosmology& cosmology, const Parameters& parameters, const Tensor& u);

}  // namespace ligeia
