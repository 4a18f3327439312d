#include "intrinsic_posterior.hpp"

#include "amplitude.hpp"

namespace ligeia {
namespace {

// Errors at an SNR of 10. They and the mass scale follow the 69 mergers of GWTC-3.
constexpr double kHeavyMassError = 0.11;
constexpr double kEtaError = 0.035;
constexpr double kChiEffError = 0.17;
/// About this chirp mass, in Msun, the merger takes over from the inspiral.
constexpr double kTurningMass = 32;
constexpr double kErrorSlope = 2.3;
/// How far the chirp mass of a heavy merger follows 4 eta. With more, the map would fold over.
constexpr double kHeavyTilt = 0.85;

/// The combination of masses that is measured apart from the ratio: for a light binary its chirp
/// mass, and for a heavy one nearly its total mass.
struct MeasuredMass {
  double lightness;  ///< (kTurningMass / mass)^kErrorSlope.

  static MeasuredMass at(double coordinate) {
    const double rise = -kErrorSlope * coordinate;
    return {std::max(rise, 0.0) + std::log1p(std::exp(-std::abs(rise)))};
  }
  static MeasuredMass of(double log_chirp, double eta) {
    double high = std::exp(kErrorSlope * (std::log(kTurningMass) - log_chirp));
    double low = high * std::exp(-kErrorSlope * kHeavyTilt);
    for (int halving = 0; halving < 52; ++halving) {
      const double middle = (low + high) / 2;
      (MeasuredMass{middle}.log_chirp(eta) > log_chirp ? low : high) = middle;
    }
    return {low};
  }

  /// For heavy mergers it is ln(mass), and for light ones it is stretched.
  [[nodiscard]] double coordinate() const {
    return -(lightness + std::log(-std::expm1(-lightness))) / kErrorSlope;
  }
  [[nodiscard]] double tilt() const { return kHeavyTilt / (1 + lightness * lightness); }
  [[nodiscard]] double log_chirp(double eta) const {
    return std::log(kTurningMass) - std::log(lightness) / kErrorSlope + tilt() * (4 * eta - 1);
  }
  /// The derivative of coordinate() by log_chirp().
  [[nodiscard]] double stretch(double eta) const {
    const double tilt_slope = 2 * kErrorSlope * tilt() * (1 - tilt() / kHeavyTilt);
    return lightness / -std::expm1(-lightness) / (1 + tilt_slope * (4 * eta - 1));
  }
};

/// True with the likelihood of `value` over its greatest, which is that of `best`.
bool fits(const Distribution& likelihood, double value, double best, Random& random) {
  const auto misfit = [&](double x) {
    return std::pow((x - likelihood.mean) / likelihood.sigma, 2);
  };
  return random.uniform() < std::exp((misfit(best) - misfit(value)) / 2);
}

}  // namespace

void draw_spins(Binary& binary, Random& random) {
  static const double spin_max = MergerSamples().spin_max;
  for (double& spin : binary.spins) spin = spin_max * random.uniform();
  for (double& cosine : binary.cos_tilts) cosine = 2 * random.uniform() - 1;
}

IntrinsicPosterior::IntrinsicPosterior(const Source& truth, Random& random) {
  const double looseness = 10 / truth.observed_snr;
  const double eta = symmetric_ratio(truth.ratio);
  const auto mass = MeasuredMass::of(std::log(truth.mass_1 * chirp_over_primary(truth.ratio)), eta);
  mass_ = observe(mass.coordinate(), kHeavyMassError * looseness, random);
  eta_ = observe(eta, kEtaError * looseness, random);
  chi_eff_ = observe(truth.chi_eff(), kChiEffError * looseness, random);
}

Binary IntrinsicPosterior::draw(Random& random) const {
  Binary binary;
  double eta = 0;
  do {
    do {
      binary.ratio = random.uniform();
      eta = symmetric_ratio(binary.ratio);
    } while (!fits(eta_, eta, std::clamp(eta_.mean, 0.0, 0.25), random));
    draw_spins(binary, random);
  } while (!fits(chi_eff_, binary.chi_eff(), std::clamp(chi_eff_.mean, -1.0, 1.0), random));
  const auto mass = MeasuredMass::at(mass_.mean + mass_.sigma * random.normal());
  binary.mass_1 = std::exp(mass.log_chirp(eta) - 0.6 * std::log(eta)) / (1 + binary.ratio);
  // The prior is flat in the coordinate and the ratio.
  binary.draw_density = mass.stretch(eta) / (binary.mass_1 * binary.mass_1);
  return binary;
}

}  // namespace ligeia
