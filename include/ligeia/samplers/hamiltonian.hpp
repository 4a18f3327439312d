#pragma once

#include <cstdint>

#include "ligeia/samplers/sampler.hpp"

namespace ligeia {

struct HamiltonianOptions {
  enum class Algorithm : std::uint8_t { nuts, hmc };
  Algorithm algorithm = Algorithm::nuts;
  int chains = 4;
  /// Transitions of each chain that adapt the sampler and are not kept.
  int warmup = 400;
  /// Sampling ends when every parameter's bulk and tail ESS reach min_ess and its R-hat is under
  /// max_r_hat, or, unconverged, after max_transitions of each chain.
  double min_ess = 400;
  double max_r_hat = 1.01;
  int max_transitions = 20000;
  /// Raise towards 0.99 if draws diverge; each draw then costs more.
  double target_acceptance = 0.9;
  /// A trajectory has fewer than 2^max_depth steps.
  int max_depth = 10;
  /// HMC's mean trajectory length, in units of the posterior's width.
  double path_length = 3;
  /// The most draws from a flow that a transition is offered. Warm-up trains the flow unless this
  /// is 0.
  int jumps = 32;

  /// Throws InputError, naming the option.
  void check() const;
};

/// HMC or NUTS, for posteriors with hard edges and cuts.
///
/// Trajectories follow the smoothed force and are weighted by the exact density, so the draws are
/// exact. Beyond a margin, a penalty stands in for the cut, and only draws that pass are kept.
/// All chains' points are evaluated in one batch.
SamplerFactory hamiltonian_sampler(const HamiltonianOptions& options = {});

}  // namespace ligeia
