#pragma once

#include <Eigen/Core>
#include <vector>

#include "ligeia/simulate/network.hpp"

namespace ligeia {

/// One number for each detector of a network, and then zeros.
using PerDetector = Eigen::Array<float, Network::kMaxDetectors, 1>;

inline double symmetric_ratio(double ratio) { return ratio / ((1 + ratio) * (1 + ratio)); }

/// Times the root of NoiseCurve::inspiral_integral(), this is the SNR of a best-oriented inspiral
/// at 1 Mpc. The total mass is in Msun, in the detector frame.
double inspiral_strength(double total_mass, double eta);

/// The distance in Mpc at which a best-oriented merger has an SNR of 1, in each detector.
class Reaches {
 public:
  explicit Reaches(const Network& network);

  /// The primary's mass is in Msun, in the detector frame.
  [[nodiscard]] PerDetector operator()(double mass_1, double ratio, double chi_eff) const;

 private:
  /// Over inspiral_strength(), by ratio, spin and then total mass.
  std::vector<PerDetector> table_;
};

}  // namespace ligeia
