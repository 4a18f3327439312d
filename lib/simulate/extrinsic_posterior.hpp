#pragma once

#include <span>

#include "amplitude.hpp"
#include "antenna.hpp"
#include "directions.hpp"
#include "observatory.hpp"

namespace ligeia {

/// What the detectors' amplitudes, phases and arrival times tell of a merger's distance.
class ExtrinsicPosterior {
 public:
  /// Adds noise to the direction of `truth`. Both must outlive this.
  ExtrinsicPosterior(const Source& truth, std::span<const Antenna> antennas, Random& random);

  struct Proposal {
    /// Over the root sum of squares of the observing detectors' reaches.
    double distance = 0;
    double reach = 0;  ///< That sum, in Mpc.
    double weight = 0;
  };
  /// Accepted in proportion to its weight, it follows the posterior under a prior of isotropic
  /// angles and of `distance` squared.
  Proposal propose(const PerDetector& reaches, Random& random) const;

 private:
  const Source& truth_;
  std::span<const Antenna> antennas_;
  Blur sky_;
};

}  // namespace ligeia
