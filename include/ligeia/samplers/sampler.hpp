#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "ligeia/samplers/diagnostics.hpp"
#include "ligeia/samplers/problem.hpp"

namespace ligeia {

/// A Monte Carlo estimate and its standard error.
struct Measured {
  double value = 0;
  double error = 0;
};

struct Evidence {
  /// ln of the integral of L over the region that passes the margins, under the whole prior.
  Measured log_evidence;
  /// F: the prior mass of that region, where L is not zero.
  Measured stable_fraction;
};

/// What a sampler found: posterior draws of equal weight. Only `points` is required.
struct Samples {
  Eigen::MatrixXd points;  ///< [chains * draws, D], chain after chain.
  Eigen::Index chains = 1;
  /// For draws that were resampled from weighted points, and so are no Markov chains: their ESS.
  std::optional<double> resampled_ess;
  /// Whether the sampler's own criteria are met.
  bool converged = true;
  /// Without one, estimate_evidence() can supply it.
  std::optional<Evidence> evidence;
  /// Further quantities at each draw, [chains * draws].
  std::map<std::string, Eigen::VectorXd> statistics;
  /// Whatever else the sampler has to tell.
  nlohmann::ordered_json diagnostics = nlohmann::ordered_json::object();
  /// From classic nested sampling: each dead point, its ln L and the ln L of its birth, [n, D + 2].
  Eigen::MatrixXd dead_birth;

  /// [draws, chains].
  [[nodiscard]] Eigen::MatrixXd parameter(Eigen::Index index) const {
    return points.col(index).reshaped(points.rows() / chains, chains);
  }
  /// R-hat is NaN for resampled draws.
  [[nodiscard]] Convergence convergence(Eigen::Index index) const;
  /// The least bulk ESS of any parameter.
  [[nodiscard]] double least_ess() const;
};

/// A sampling algorithm, advanced a round at a time so that its caller can show progress and write
/// checkpoints. The first three functions are all that a new one needs.
class Sampler {
 public:
  virtual ~Sampler() = default;

  /// Does a few seconds' work. Throws InputError if the problem has no posterior.
  virtual void advance() = 0;
  [[nodiscard]] virtual bool finished() const = 0;
  [[nodiscard]] virtual Samples samples() const = 0;

  struct Status {
    std::string text = "sampling";
    double rounds_to_go = 0;
    /// Whether samples() already gives draws from near the posterior.
    bool has_draws = false;
    /// The share of the moves by a problem's stand-in that its exact values have upheld.
    double upheld_share = 1;
  };
  [[nodiscard]] virtual Status status() const { return {}; }

  /// The state from which load() goes on exactly, or null to start afresh after a stop. A sampler
  /// that has one leaves it as it was if Problem::evaluate throws during advance().
  [[nodiscard]] virtual nlohmann::json save() const { return {}; }
  virtual void load(const nlohmann::json& /*state*/) {}

  /// Drops the draws and keeps what was learnt, after a slight change of the problem. If it
  /// returns false, a new sampler takes over.
  virtual bool discard_draws() { return false; }
};

/// Makes a sampler without evaluating the problem, which outlives it.
using SamplerFactory = std::function<std::unique_ptr<Sampler>(Problem&, std::uint64_t seed)>;

/// The factory of a sampler whose constructor takes the problem, the seed and `settings`.
template <class Algorithm, class... Settings>
SamplerFactory sampler_factory(const Settings&... settings) {
  return [=](Problem& problem, std::uint64_t seed) {
    return std::make_unique<Algorithm>(problem, seed, settings...);
  };
}

struct SamplerRun {
  Samples samples;
  EvaluationCounts evaluations;
  double seconds = 0;
};

/// Runs a sampler to its end, in memory. run_analysis() does so with files, audits and checkpoints.
SamplerRun sample(Problem& problem, const SamplerFactory& factory, std::uint64_t seed = 0);

}  // namespace ligeia
