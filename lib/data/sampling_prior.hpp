#pragma once

#include <functional>
#include <string>

#include "bilby_prior.hpp"
#include "ligeia/data/catalog.hpp"

/// The priors that events were sampled under. All of this throws InputError.
namespace ligeia {

/// A density up to a constant, and how to tell a user of it.
template <class... Variables>
struct Law {
  std::string description;
  std::function<double(Variables...)> density;
};
using DistanceLaw = Law<double>;      ///< Of the luminosity distance in Mpc.
using MassLaw = Law<double, double>;  ///< Of detector-frame m1 and m2.

/// `cosmology` serves a prior that names none.
DistanceLaw distance_law(const BilbyPrior& prior, const std::string& cosmology);
/// "euclidean", "comoving" or a bilby prior's text.
DistanceLaw stated_distance_law(const std::string& text);

/// With no density if `priors` say nothing of the masses.
MassLaw mass_law(const BilbyPriors& priors);
/// "components" or "chirp_mass".
MassLaw stated_mass_law(const std::string& text);

/// The greatest magnitude if both spins are isotropic and uniform up to it, and otherwise kUnknown.
/// If `priors` say nothing of spins, the LVK's 0.99.
double isotropic_spin_max(const BilbyPriors& priors);

}  // namespace ligeia
