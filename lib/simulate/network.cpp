#include "ligeia/simulate/network.hpp"

#include <algorithm>
#include <cmath>

#include "amplitude.hpp"

namespace ligeia {
namespace {

/// The horizon over the range, which is a mean over the sky and over orientations.
constexpr double kHorizonOverRange = 2.2649;

/// The power is 1 + (wall / f)^wall_slope + (knee / f)^knee_slope + (f / pole)^2, times a constant.
struct NoiseShape {
  double wall, wall_slope, knee, knee_slope, pole;

  [[nodiscard]] NoiseCurve with_range(double megaparsecs) const {
    constexpr int kNodes = 600;
    NoiseCurve curve;
    for (int node = 0; node <= kNodes; ++node) {
      const double f = 10 * std::pow(500, static_cast<double>(node) / kNodes);
      curve.frequency.push_back(f);
      curve.power.push_back(1 + std::pow(wall / f, wall_slope) + std::pow(knee / f, knee_slope) +
                            std::pow(f / pole, 2));
    }
    return curve.with_range(megaparsecs);
  }
};

Network network_of(const std::map<std::string, std::string>& curves) {
  Network network;
  for (const auto& [site, curve] : curves)
    network.detectors.push_back({site, known_sites().at(site), known_noise_curves().at(curve)});
  return network;
}

}  // namespace

double NoiseCurve::at(double hertz) const {
  if (hertz < frequency.front() || hertz > frequency.back()) return HUGE_VAL;
  const auto above = std::upper_bound(frequency.begin(), frequency.end() - 1, hertz);
  const auto i = above - frequency.begin() - 1;
  const double share = std::log(hertz / frequency[i]) / std::log(frequency[i + 1] / frequency[i]);
  return power[i] * std::pow(power[i + 1] / power[i], share);
}

double NoiseCurve::inspiral_integral(double low, double high) const {
  low = std::max(low, frequency.front());
  high = std::min(high, frequency.back());
  const auto integrand = [&](double f) { return std::pow(f, -4.0 / 3) / at(f); };
  double total = 0;
  for (auto node = std::ranges::upper_bound(frequency, low); low < high; ++node) {
    const double next = std::min(*node, high);
    const double slope = std::log(integrand(next) / integrand(low));
    total += integrand(low) * std::log(next / low) * (slope == 0 ? 1 : std::expm1(slope) / slope);
    low = next;
  }
  return total;
}

double NoiseCurve::range() const {
  constexpr double kLastOrbitHertz = 1570;
  return inspiral_strength(2.8, 0.25) * std::sqrt(inspiral_integral(10, kLastOrbitHertz)) / 8 /
         kHorizonOverRange;
}

NoiseCurve NoiseCurve::with_range(double megaparsecs) const {
  const double factor = std::pow(range() / megaparsecs, 2);
  NoiseCurve scaled = *this;
  for (double& value : scaled.power) value *= factor;
  return scaled;
}

const std::map<std::string, Location>& known_sites() {
  static const std::map<std::string, Location> sites{
      {"H1", {46.4551, -119.4077, {125.9994, 215.9994}}},
      {"L1", {30.5629, -90.7742, {197.7165, 287.7165}}},
      {"V1", {43.6314, 10.5045, {70.5674, 160.5674}}},
      {"K1", {36.4119, 137.3060, {29.6038, 119.6038}}}};
  return sites;
}

const std::map<std::string, NoiseCurve>& known_noise_curves() {
  constexpr NoiseShape kAdvancedVirgo{54.2, 8, 77.2, 3.6, 130};
  static const std::map<std::string, NoiseCurve> curves{
      {"ligo_o3", NoiseShape{56.7, 4.1, 34.5, 1.2, 393}.with_range(120)},
      {"ligo_o4", NoiseShape{57.5, 4.2, 200, 1, 477}.with_range(160)},
      {"ligo_o5", NoiseShape{50.2, 4.8, 172, 1.2, 579}.with_range(330)},
      {"virgo_o3", kAdvancedVirgo.with_range(50)},
      {"virgo_o4", kAdvancedVirgo.with_range(55)},
      {"virgo_o5", NoiseShape{41.7, 7.8, 90.6, 1.4, 1079}.with_range(150)},
      {"kagra_o5", NoiseShape{103.5, 4.1, 47.1, 1.4, 383}.with_range(80)}};
  return curves;
}

const std::map<std::string, Network>& known_networks() {
  static const std::map<std::string, Network> networks{
      {"O3", network_of({{"H1", "ligo_o3"}, {"L1", "ligo_o3"}, {"V1", "virgo_o3"}})},
      {"O4", network_of({{"H1", "ligo_o4"}, {"L1", "ligo_o4"}, {"V1", "virgo_o4"}})},
      {"O5",
       network_of({{"H1", "ligo_o5"}, {"L1", "ligo_o5"}, {"V1", "virgo_o5"}, {"K1", "kagra_o5"}})}};
  return networks;
}

}  // namespace ligeia
