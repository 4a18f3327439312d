#include "photometry.hpp"

#include <algorithm>
#include <numbers>

namespace ligeia {
namespace {

constexpr int kIntervals = 512;

/// Chilingarian, Melchior and Zolotukhin (2010): the coefficients of z^(1 + row) (g - r)^column.
constexpr std::array<std::array<double, 4>, 5> kRedCorrection{
    {{1.83285, -2.71446, 4.97336, -3.66864},
     {-19.7595, 10.5033, 18.8196, 6.07785},
     {33.6059, -120.713, -49.299, 0},
     {144.371, 216.453, 0, 0},
     {-295.39, 0, 0, 0}}};

}  // namespace

const std::vector<std::string>& band_names() {
  static const std::vector<std::string> names{"none", "K", "B_J", "r", "r_des"};
  return names;
}

std::array<double, 2> sdss_photometry(Band band, double magnitude, double g) {
  if (band != Band::r_des) return {magnitude, has_colour(band) ? g - magnitude : 0};
  const double colour = (g - magnitude + 0.01) / 0.998;
  return {magnitude + 0.102 * colour - 0.02, colour};
}

Dimming::Dimming(const FixedCosmology& cosmology, Band band, double z)
    : coefficients{5 * std::log10(cosmology.distance(z)) + 25} {
  if (band == Band::k) coefficients[0] -= 6 * std::log10(1 + z);
  if (band == Band::b_j) coefficients[0] += (z + 6 * z * z) / (1 + 20 * z * z * z);
  if (!has_colour(band)) return;
  double power = 1;
  for (const auto& row : kRedCorrection) {
    power *= z;
    for (std::size_t j = 0; j < row.size(); ++j) coefficients[j] += row[j] * power;
  }
}

double volume_per_redshift(const FixedCosmology& cosmology, double z) {
  return cosmology.volume_slope(z) * cosmology.distance_slope(z) / (4 * std::numbers::pi);
}

std::optional<Schechter> usual_schechter(Band band) {
  if (band == Band::k) return Schechter{0.0116, -23.39, -1.09, -27, -19};
  if (band == Band::b_j) return Schechter{0.0161, -19.66, -1.21, -22, -16.5};
  return std::nullopt;
}

LuminosityIntegral::LuminosityIntegral(const Schechter& schechter, double z, double power)
    : brightest_(schechter.brightest),
      step_((schechter.faintest - brightest_) / kIntervals),
      totals_(kIntervals + 1) {
  const double offset = z - schechter.z0;
  const double m_star = schechter.m_star + schechter.q_m * offset;
  const double slope = schechter.alpha + schechter.q_alpha * offset + 1;
  const double scale =
      kEFoldsPerMagnitude * schechter.phi_star * std::pow(10, schechter.p_phi * offset) * step_;
  for (int i = 0; i < kIntervals; ++i) {
    const double magnitude = brightest_ + (i + 0.5) * step_;
    const double log_x = kEFoldsPerMagnitude * (m_star - magnitude);
    const double log_weight = power * kEFoldsPerMagnitude * (schechter.m_star - magnitude);
    totals_[i + 1] = totals_[i] + scale * std::exp(slope * log_x - std::exp(log_x) + log_weight);
  }
}

double LuminosityIntegral::up_to(double magnitude) const {
  const double position = std::clamp<double>((magnitude - brightest_) / step_, 0, kIntervals);
  const int i = std::min(static_cast<int>(position), kIntervals - 1);
  return std::lerp(totals_[i], totals_[i + 1], position - i);
}

double LuminosityIntegral::magnitude_at(double integral) const {
  const auto above = std::upper_bound(totals_.begin() + 1, totals_.end() - 1, integral);
  const double share = (integral - above[-1]) / (above[0] - above[-1]);
  return brightest_ + step_ * (static_cast<double>(above - totals_.begin() - 1) + share);
}

}  // namespace ligeia
