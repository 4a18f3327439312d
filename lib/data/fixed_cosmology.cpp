#include "fixed_cosmology.hpp"

#include <boost/math/interpolators/cubic_hermite.hpp>
#include <boost/numeric/odeint/integrate/integrate_times.hpp>
#include <boost/numeric/odeint/stepper/generation.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_dopri5.hpp>
#include <cmath>
#include <map>
#include <mutex>
#include <numbers>
#include <regex>

#include "ligeia/core/constants.hpp"
#include "ligeia/core/error.hpp"

namespace ligeia {
namespace {

using Curve = boost::math::interpolators::cubic_hermite<std::vector<double>>;

constexpr int kNodes = 1000;
constexpr std::size_t kMaxText = 2000;

/// The first number after `key` in an astropy cosmology's text or in bilby's JSON for one.
double find_number(const std::string& text, const std::string& key) {
  std::smatch match;
  const std::regex pattern(
      "\\b" + key +
      R"(\b"?\s*[=:][^,]*?(?:,[^,]*?"value":)?[ =:(]*([0-9]*\.?[0-9]+(e-?[0-9]+)?)\b)");
  return std::regex_search(text, match, pattern) ? std::stod(match[1]) : NAN;
}

FixedCosmology parse(const std::string& text) {
  if (same_name(text, "Planck15_LAL")) return {67.9, 0.3065, false};
  if (same_name(text, "Planck15")) return {67.74, 0.3075, true};
  if (same_name(text, "Planck18")) return {67.66, 0.30966, true};
  if (text.size() < kMaxText && text.contains("LambdaCDM")) {
    const double hubble = find_number(text, "H0");
    const double matter = find_number(text, "Om0");
    const bool curved = std::abs(matter + find_number(text, "Ode0") - 1) > 0.005;
    if (hubble > 1 && hubble < 1000 && matter <= 1 && !curved) {
      return {hubble, matter, find_number(text, "Tcmb0") > 0};
    }
  }
  throw InputError("the cosmology {:?} is not Planck15_LAL, Planck15, Planck18 or a flat LambdaCDM",
                   text.substr(0, 100));
}

}  // namespace

const FixedCosmology& FixedCosmology::named(const std::string& text) {
  static std::mutex mutex;
  static std::map<std::string, FixedCosmology> known;
  const std::scoped_lock lock(mutex);
  if (!known.contains(text)) known.emplace(text, parse(text));
  return known.at(text);
}

FixedCosmology::FixedCosmology(double hubble, double matter, bool relics)
    : hubble_(hubble),
      matter_(matter),
      relics_(relics),
      dark_energy_(1 - matter - relic_density(0)) {
  namespace odeint = boost::numeric::odeint;
  std::vector<double> nodes(kNodes + 1);
  for (int i = 0; i <= kNodes; ++i) nodes[i] = std::expm1(std::log1p(kMaxRedshift) * i / kNodes);
  std::vector<double> comoving;
  std::vector<double> slopes;
  double state = 0;
  odeint::integrate_times(
      odeint::make_controlled(1e-10, 1e-12, odeint::runge_kutta_dopri5<double>()),
      [&](double /*distance*/, double& slope, double z) { slope = comoving_slope(z); }, state,
      nodes, 1e-3,
      [&](double value, double z) {
        comoving.push_back(value);
        slopes.push_back(comoving_slope(z));
      });
  comoving_ = Curve(std::vector(nodes), std::vector(comoving), std::vector(slopes));
  for (int i = 0; i <= kNodes; ++i) {
    comoving[i] *= 1 + nodes[i];
    slopes[i] = 1 / distance_slope(nodes[i]);
  }
  farthest_ = comoving.back();
  redshift_ = Curve(std::move(comoving), std::move(nodes), std::move(slopes));
}

/// Komatsu et al. (2011), equation 26, as in astropy.
double FixedCosmology::relic_density(double z) const {
  if (!relics_) return 0;
  const double photons = 2.47298e-5 * 1e4 / (hubble_ * hubble_);
  const double mass_over_temperature = 357.912 / (1 + z);
  const double massive = std::pow(1 + std::pow(0.3173 * mass_over_temperature, 1.83), 1 / 1.83);
  return photons * (1 + 0.227107 * 3.046 / 3 * (2 + massive)) * std::pow(1 + z, 4);
}

double FixedCosmology::comoving_slope(double z) const {
  const double cube = (1 + z) * (1 + z) * (1 + z);
  return kSpeedOfLight / hubble_ / std::sqrt(matter_ * cube + dark_energy_ + relic_density(z));
}

double FixedCosmology::distance(double z) const {
  return (1 + z) * comoving_(std::min(z, kMaxRedshift * (1 - 1e-12)));
}

double FixedCosmology::distance_slope(double z) const {
  return distance(z) / (1 + z) + (1 + z) * comoving_slope(z);
}

double FixedCosmology::redshift(double distance) const {
  return redshift_(std::min(distance, farthest_));
}

double FixedCosmology::volume_slope(double z) const {
  const double comoving = distance(z) / (1 + z);
  return 4 * std::numbers::pi * comoving * comoving * comoving_slope(z) / distance_slope(z);
}

}  // namespace ligeia
