#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <bitset>
#include <cmath>
#include <complex>
#include <functional>
#include <memory>
#include <vector>

#include "ligeia/core/random.hpp"
#include "ligeia/samplers/prior.hpp"
#include "ligeia/simulate/simulate.hpp"

namespace ligeia {

inline double chirp_over_primary(double ratio) {
  return std::pow(ratio, 0.6) / std::pow(1 + ratio, 0.2);
}

/// What a population model knows of a merger, in the detector frame.
struct Binary {
  double mass_1 = 0;
  double ratio = 0;
  double distance = 0;
  std::array<double, 2> spins{};
  std::array<double, 2> cos_tilts{};
  /// In (m1, m2, D), over that of isotropic spins.
  double draw_density = 0;

  [[nodiscard]] double chi_eff() const {
    return (spins[0] * cos_tilts[0] + ratio * spins[1] * cos_tilts[1]) / (1 + ratio);
  }
};

struct Source : Binary {
  double observed_snr = 0;
  std::vector<double> extras;  ///< Scaled to [0, 1], on which they are drawn uniformly.
  /// For the toy: the amplitude over that of a best-oriented source.
  double projection = 0;

  // For a network.
  Eigen::Vector3d direction = Eigen::Vector3d::Zero();  ///< Fixed to the Earth.
  double cos_inclination = 0;
  std::complex<double> turn;  ///< exp(-2 i psi).
  std::bitset<Network::kMaxDetectors> observing;
  /// Each detector's complex matched-filter output: the signal, and unit noise in each part.
  std::array<std::complex<double>, Network::kMaxDetectors> outputs{};
};

/// Finds mergers and measures them, under one model of the noise.
class Observatory {
 public:
  /// Weaker signals would need a fluctuation of this many sigmas to be found, and are not drawn.
  static constexpr double kNoiseReach = 5;

  virtual ~Observatory() = default;

  [[nodiscard]] virtual double threshold() const = 0;
  /// Draws sources that span any population with these ln m1, until one is found, and counts them.
  virtual Source next_found(const Distribution& log_masses, Random& random,
                            double& generated) const = 0;
  /// Adds noise to `truth`, and passes on `count` independent draws from the posterior.
  virtual void measure(const Source& truth, std::size_t count, Random& random,
                       const std::function<void(const Binary&)>& use) const = 0;
  /// Adds a row to Mock::sources.
  virtual void describe(const Source& /*source*/, Random& /*random*/, Mock& /*mock*/) const {}
};

std::unique_ptr<Observatory> toy_observatory(double sensitivity);
std::unique_ptr<Observatory> network_observatory(const Network& network);

/// The likelihood of `value` after a measurement with Gaussian noise, within `range`.
inline Distribution observe(double value, double error, Random& random, Distribution range = {}) {
  range.kind = Distribution::Kind::normal;
  range.sigma = error;
  range.mean = value + error * random.normal();
  return range;
}

/// Rejection sampling with no bound known beforehand. Each item gets the key weight / U(0, 1), and
/// those with keys above the greatest weight so far are the accepted ones.
template <class Item>
class Sieve {
 public:
  void offer(const Item& item, double weight, Random& random) {
    if (weight > greatest_) {
      greatest_ = weight;
      std::erase_if(kept_, [&](const auto& entry) { return !(entry.first > greatest_); });
    }
    if (const double key = weight / random.uniform(); key > greatest_)
      kept_.emplace_back(key, item);
  }

  [[nodiscard]] std::size_t size() const { return kept_.size(); }
  [[nodiscard]] const Item& operator[](std::size_t i) const { return kept_[i].second; }

 private:
  std::vector<std::pair<double, Item>> kept_;
  double greatest_ = 0;
};

}  // namespace ligeia
