#pragma once

#include <functional>
#include <string>

namespace ligeia {

/// The flat cosmology that a file was made under, as opposed to one that is being fitted.
class FixedCosmology {
 public:
  static constexpr double kMaxRedshift = 100;

  /// Planck15_LAL, Planck15, Planck18 or an astropy cosmology's text. Throws InputError.
  static const FixedCosmology& named(const std::string& text);
  /// What the LVK's files mean unless they say otherwise.
  static const FixedCosmology& usual() { return named("Planck15_LAL"); }

  /// With `relics`, Planck's photons and neutrinos, one of 0.06 eV, come on top of `matter`.
  FixedCosmology(double hubble, double matter, bool relics);

  /// The luminosity distance in Mpc, and its derivative.
  [[nodiscard]] double distance(double z) const;
  [[nodiscard]] double distance_slope(double z) const;
  /// The inverse of distance(), held at kMaxRedshift.
  [[nodiscard]] double redshift(double distance) const;
  /// dVc/dD, all-sky, in Mpc^2.
  [[nodiscard]] double volume_slope(double z) const;

 private:
  [[nodiscard]] double comoving_slope(double z) const;
  [[nodiscard]] double relic_density(double z) const;

  double hubble_;
  double matter_;
  bool relics_;
  double dark_energy_;
  std::function<double(double)> comoving_;
  std::function<double(double)> redshift_;
  double farthest_ = 0;
};

}  // namespace ligeia
