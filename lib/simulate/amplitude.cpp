#include "amplitude.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "constants.hpp"

namespace ligeia {
namespace {

using Eigen::ArrayXd;

/// Evenly spaced nodes.
struct Nodes {
  double first;
  double step;
  int count;

  [[nodiscard]] double operator[](double node) const { return first + step * node; }
  /// The node below `value`, and the way from it to the next. Values beyond the ends move to them.
  [[nodiscard]] std::pair<int, float> locate(double value) const {
    const double position = std::clamp((value - first) / step, 0.0, count - 1.000001);
    const auto node = static_cast<int>(position);
    return {node, static_cast<float>(position - node)};
  }
};

// A signal's shape depends on mass times frequency, so their logarithms share a step.
constexpr Nodes kLogMasses{0, 0.04, 256};
constexpr Nodes kLogFrequencies{0, kLogMasses.step, 216};
constexpr Nodes kRatios{0.04, 0.04, 25};
/// The range over which the waveform was fitted.
constexpr Nodes kSpins{-0.85, 0.085, 21};

/// The amplitude of IMRPhenomB, over that of a Newtonian inspiral. Frequencies are times pi M.
class MergerShape {
 public:
  MergerShape(double eta, double chi)
      : inspiral_{451 * eta / 168 - 323.0 / 224, (27.0 / 8 - 11 * eta / 6) * chi},
        plunge_{1.4547 * chi - 1.8897, 1.6557 - 1.8153 * chi} {
    const auto fit = [&](double start, const std::array<double, 6>& y) {
      return start +
             eta * (y[0] + chi * (y[1] + chi * y[2]) + eta * (y[3] + chi * y[4] + eta * y[5]));
    };
    const double slack = 1 - chi;
    const double ringing = (1 - 0.63 * std::pow(slack, 0.3)) / 2;
    merger_ = fit(1 - 4.455 * std::pow(slack, 0.217) + 3.521 * std::pow(slack, 0.26),
                  {0.6437, 0.827, -0.2706, -0.05822, -3.935, -7.092});
    ringdown_ = fit(ringing, {0.1469, -0.1228, -0.02609, -0.0249, 0.1701, 2.325});
    width_ = fit(ringing * std::pow(slack, 0.45) / 2,
                 {-0.4098, -0.03523, 0.1008, 1.829, -0.02017, -2.87});
    cutoff_ = fit(0.3236 + chi * (0.04894 + chi * 0.01346),
                  {-0.1331, -0.08172, 0.1451, -0.2714, 0.1279, 4.922});
  }

  /// The model runs high before the merger, so it is lowered by a fit to IMRPhenomXHM's SNRs.
  double operator()(double f) const {
    constexpr double kGreatestExcess = 0.068;
    constexpr double kWorstFrequency = 0.065;
    const double x = f / kWorstFrequency;
    return published(f) / (1 + kGreatestExcess * 2 * x / (1 + x * x));
  }

 private:
  [[nodiscard]] double published(double f) const {
    if (f < merger_) return inspiral(f);
    const double until = std::min(f, ringdown_);
    const double merging = inspiral(merger_) * plunge(until) / plunge(merger_);
    // Beyond the cutoff it fades and does not end, so that every mass has some reach.
    const double fading = std::pow(std::min(1.0, cutoff_ / f), 6);
    return merging * std::pow(f / until, 7.0 / 6) * fading /
           (1 + std::pow(2 * (f - until) / width_, 2));
  }
  [[nodiscard]] double inspiral(double f) const {
    return 1 + inspiral_[0] * std::cbrt(f * f) + inspiral_[1] * f;
  }
  [[nodiscard]] double plunge(double f) const {
    const double speed = std::cbrt(f);
    return std::sqrt(f) * (1 + speed * (plunge_[0] + speed * plunge_[1]));
  }

  std::array<double, 2> inspiral_;
  std::array<double, 2> plunge_;
  double merger_ = 0;
  double ringdown_ = 0;
  double width_ = 0;
  double cutoff_ = 0;
};

ArrayXd integrals_about_nodes(const NoiseCurve& noise, double min_frequency) {
  return ArrayXd::NullaryExpr(kLogFrequencies.count, [&](Eigen::Index i) {
    const auto node = static_cast<double>(i);
    return noise.inspiral_integral(std::max(min_frequency, std::exp(kLogFrequencies[node - 0.5])),
                                   std::exp(kLogFrequencies[node + 0.5]));
  });
}

}  // namespace

double inspiral_strength(double total_mass, double eta) {
  const double scale = std::sqrt(5.0 / 6) / std::pow(std::numbers::pi, 2.0 / 3);
  return scale * std::sqrt(eta) * std::pow(total_mass * kSolarMassSeconds, 5.0 / 6) /
         kMegaparsecSeconds;
}

Reaches::Reaches(const Network& network) {
  std::vector<ArrayXd> integrals;
  integrals.reserve(network.detectors.size());
  for (const Detector& detector : network.detectors)
    integrals.push_back(integrals_about_nodes(detector.noise, network.min_frequency));
  for (int ratio = 0; ratio < kRatios.count; ++ratio) {
    for (int spin = 0; spin < kSpins.count; ++spin) {
      const MergerShape shape(symmetric_ratio(kRatios[ratio]), kSpins[spin]);
      const ArrayXd powers =
          ArrayXd::NullaryExpr(kLogMasses.count + kLogFrequencies.count, [&](Eigen::Index i) {
            const double product = std::exp(kLogMasses[static_cast<double>(i)]);
            return std::pow(shape(std::numbers::pi * kSolarMassSeconds * product), 2);
          });
      for (int mass = 0; mass < kLogMasses.count; ++mass) {
        PerDetector& entry = table_.emplace_back(PerDetector::Zero());
        for (int k = 0; const ArrayXd& integral : integrals) {
          const double power = (powers.segment(mass, integral.size()) * integral).sum();
          entry[k++] = static_cast<float>(std::sqrt(power));
        }
      }
    }
  }
}

PerDetector Reaches::operator()(double mass_1, double ratio, double chi_eff) const {
  const double total = mass_1 * (1 + ratio);
  const auto blend = [](std::pair<int, float> place, const auto& value) -> PerDetector {
    return (1 - place.second) * value(place.first) + place.second * value(place.first + 1);
  };
  const auto masses = kLogMasses.locate(std::log(total));
  const auto spins = kSpins.locate(chi_eff);
  const PerDetector relative = blend(kRatios.locate(ratio), [&](int row) {
    return blend(spins, [&](int column) {
      const int first = (row * kSpins.count + column) * kLogMasses.count;
      return blend(masses, [&](int mass) { return table_[first + mass]; });
    });
  });
  return relative * static_cast<float>(inspiral_strength(total, symmetric_ratio(ratio)));
}

}  // namespace ligeia
