#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <functional>
#include <vector>

#include "ligeia/samplers/diagnostics.hpp"
#include "ligeia/samplers/hamiltonian_state.hpp"
#include "ligeia/samplers/problem.hpp"

namespace ligeia {

struct HamiltonianOptions {
  enum class Algorithm : std::uint8_t { nuts, hmc };
  Algorithm algorithm = Algorithm::nuts;
  int chains = 4;
  /// Transitions of each chain that adapt the sampler and are not kept.
  int warmup = 500;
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
  std::uint64_t seed = 0;

  /// Throws InputError, naming the option.
  void check() const;
};

/// HMC or NUTS, for posteriors with hard edges and cuts.
///
/// Trajectories follow the smoothed force and are weighted by the exact density, so the draws are
/// exact. Beyond a margin, a penalty stands in for the cut, and only draws that pass are kept.
/// All chains' points are evaluated in one batch.
class HamiltonianSampler {
 public:
  /// Finds dispersed starts. Throws InputError if the prior holds none.
  HamiltonianSampler(Problem& problem, const HamiltonianOptions& options);
  /// Goes on from an earlier state(), exactly as that sampler would have.
  HamiltonianSampler(Problem& problem, const HamiltonianOptions& options, HamiltonianState state);

  /// Takes a round of transitions in every chain. If `interrupted` returns true meanwhile, it
  /// returns false with the state unchanged. Throws InputError if no point passes the margins.
  bool advance(const std::function<bool()>& interrupted = {});

  /// Advances until finished().
  void run();

  /// Drops the draws and keeps the adaptation, for when the problem has changed slightly.
  void discard_draws();

  [[nodiscard]] bool warming_up() const { return state_.transitions < options_.warmup; }
  [[nodiscard]] bool converged() const;
  [[nodiscard]] bool finished() const;
  /// A forecast of the transitions that each chain has yet to take.
  [[nodiscard]] double transitions_to_go() const;
  [[nodiscard]] const HamiltonianState& state() const { return state_; }

 private:
  void update_convergence();

  Problem* problem_;
  HamiltonianOptions options_;
  HamiltonianState state_;
};

}  // namespace ligeia
