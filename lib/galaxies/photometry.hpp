#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "data/fixed_cosmology.hpp"

/// Magnitudes and luminosity functions. Absolute magnitudes are M - 5 log10 h, and lengths Mpc/h.
namespace ligeia {

/// `r` is SDSS's. `r_des` is DECam's, which is taken to SDSS's as it is read.
enum class Band : std::uint8_t { none, k, b_j, r, r_des };
const std::vector<std::string>& band_names();
constexpr bool has_colour(Band band) { return band >= Band::r; }

/// The r band's K correction holds within these.
inline constexpr double kBluest = -0.1;
inline constexpr double kReddest = 1.9;
inline constexpr double kMaxColourRedshift = 0.5;
/// ln of the flux ratio of one magnitude.
inline constexpr double kEFoldsPerMagnitude = 0.92103403719761827;

/// SDSS's r and g - r, from a band's magnitude and the same camera's g.
std::array<double, 2> sdss_photometry(Band band, double magnitude, double g);

/// m - M as a cubic in g - r: the distance modulus and the K correction.
struct Dimming {
  std::array<double, 4> coefficients{};

  Dimming() = default;
  Dimming(const FixedCosmology& cosmology, Band band, double z);
  [[nodiscard]] double operator()(double colour) const {
    return coefficients[0] +
           colour * (coefficients[1] + colour * (coefficients[2] + colour * coefficients[3]));
  }
};

/// With h = 1.
inline FixedCosmology survey_cosmology(double matter) { return {100, matter, false}; }
/// dVc/dz per steradian.
double volume_per_redshift(const FixedCosmology& cosmology, double z);

/// A Schechter function at z0, between two absolute magnitudes, and its linear evolution.
struct Schechter {
  double phi_star = 0;  ///< h^3/Mpc^3.
  double m_star = 0;
  double alpha = 0;
  double brightest = 0;
  double faintest = 0;
  double z0 = 0;
  double p_phi = 0;  ///< d log10(phi*) / dz.
  double q_m = 0;
  double q_alpha = 0;
};
/// What the LVK's analyses of GLADE+ take.
std::optional<Schechter> usual_schechter(Band band);

/// The integral of Phi (L / L0)^power from the brightest magnitude on, at one redshift. L0 is the
/// luminosity of M* at z0.
class LuminosityIntegral {
 public:
  LuminosityIntegral(const Schechter& schechter, double z, double power);

  [[nodiscard]] double up_to(double magnitude) const;
  [[nodiscard]] double total() const { return totals_.back(); }
  /// The inverse of up_to().
  [[nodiscard]] double magnitude_at(double integral) const;

 private:
  double brightest_;
  double step_;
  std::vector<double> totals_;
};

}  // namespace ligeia
