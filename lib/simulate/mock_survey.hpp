#pragma once

#include <functional>
#include <vector>

#include "galaxies/photometry.hpp"
#include "galaxies/sky.hpp"
#include "ligeia/core/random.hpp"

namespace ligeia {

/// A clustered, magnitude-limited galaxy survey, as docs/simulate.md describes it.
struct MockSurvey {
  Schechter schechter;
  double matter = 0.3;
  double z_max = 0;
  double magnitude_limit = 0;
  double redshift_error = 0.02;  ///< Over 1 + z.
  /// The footprint is a cap of this radius, in radians.
  sky::Direction centre = sky::Direction::UnitZ();
  double radius = std::numbers::pi;
  double clustered_share = 0.7;
  double cluster_density = 1e-4;  ///< h^3/Mpc^3.
  double cluster_size = 3;        ///< A Gaussian's sigma, in Mpc/h.
  double luminosity_weight = 1;   ///< A host's weight goes as its luminosity to this power.
  std::uint64_t seed = 0;

  struct Member {
    sky::Direction direction;
    double redshift = 0;
    double observed_redshift = 0;
    double magnitude = 0;  ///< Apparent.
    /// Its weight as a host, over that of all galaxies in a unit of volume, in Mpc^3/h^3.
    double weight = 0;
  };
  /// The same galaxies on every call.
  void for_each_galaxy(const std::function<void(const Member&)>& use) const;

  struct Host {
    std::size_t candidate = 0;
    sky::Direction direction;
    double redshift = 0;  ///< Within 0.3% of its candidate's.
  };
  /// Picks `count` of the mergers that a uniform universe would have at `redshifts`, and moves each
  /// to a galaxy. Galaxies that the survey misses are uniform. `observe` gets the others.
  [[nodiscard]] std::vector<Host> choose_hosts(
      const std::vector<double>& redshifts, std::size_t count,
      const std::function<void(const Member&)>& observe) const;
};

}  // namespace ligeia
