#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstdint>
#include <vector>

#include "ligeia/samplers/diagnostics.hpp"
#include "posterior_proposal.hpp"

/// Plain data, so that a checkpoint can hold it. Positions are in the prior's unbounded space.
namespace ligeia {

/// A kept draw.
struct Draw {
  Eigen::VectorXd point;
  double energy = 0;
  double acceptance = 0;
  int steps = 0;
  int depth = 0;
  bool diverged = false;
};

/// What adaptation keeps of a warm-up transition.
struct WarmupSample {
  Eigen::VectorXd position;
  Eigen::VectorXd gradient;
  double log_density = 0;
  double log_likelihood = 0;
  double gap = 0;  ///< The exact less the smoothed ln L.
  bool inside = false;
};

/// Nesterov's dual averaging of ln(step size).
struct StepSizeSearch {
  double centre = 0;
  double current = 0;
  double average = 0;
  double shortfall = 0;
  int count = 0;
};

struct Chain {
  Eigen::VectorXd position;
  /// Its last position that passed every margin, if any, and the transitions since.
  Eigen::VectorXd last_inside;
  int excursion = 0;
  StepSizeSearch step;
  std::vector<WarmupSample> previous_window;
  std::vector<WarmupSample> window;
  std::vector<WarmupSample>
      settled;  ///< The finished windows since the chain reached the posterior.
  std::vector<Draw> draws;
  /// Transitions after warm-up, kept or not, that diverged, and that took a draw from the flow.
  int divergences = 0;
  int jumped = 0;
  /// As a Corrector counts them, since warm-up.
  int moves = 0;
  int upheld = 0;
};

/// What warm-up settles, for all chains.
struct Tuning {
  Eigen::MatrixXd scale;  ///< L, [D, D]: the inverse metric is L L^T.
  double step_size = 0.25;
  double smoothing = 1;
  double penalty = 100;
};

struct HamiltonianState {
  std::vector<Chain> chains;
  Tuning tuning;
  int transitions = 0;  ///< Of each chain, warm-up included.
  int first_kept = 0;   ///< The first transition that could be kept.
                        /// The points evaluated since then.
  std::int64_t kept_values = 0;
  std::int64_t kept_gradients = 0;
  PosteriorProposal jumps;
  int jump_rounds = 0;  ///< That the flow has been trained for.
  /// The worst values over parameters, when last checked, and the draws a chain had then.
  Convergence worst;
  Eigen::Index checked_draws = 0;

  /// The draws that every chain has. Results use these alone, so that chains weigh the same.
  [[nodiscard]] Eigen::Index draw_count() const {
    const auto size = [](const Chain& chain) { return std::ssize(chain.draws); };
    return size(*std::ranges::min_element(chains, {}, size));
  }

  /// `quantity(draw)` for those draws, [draws, chains].
  template <class Quantity>
  [[nodiscard]] Eigen::MatrixXd collect(const Quantity& quantity) const {
    return Eigen::MatrixXd::NullaryExpr(
        draw_count(), std::ssize(chains), [&](Eigen::Index draw, Eigen::Index chain) {
          return static_cast<double>(std::invoke(quantity, chains[chain].draws[draw]));
        });
  }
  [[nodiscard]] Eigen::MatrixXd parameter(Eigen::Index index) const {
    return collect([index](const Draw& draw) { return draw.point[index]; });
  }
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Draw, point, energy, acceptance, steps, depth, diverged)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WarmupSample, position, gradient, log_density, log_likelihood,
                                   gap, inside)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StepSizeSearch, centre, current, average, shortfall, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Chain, position, last_inside, excursion, step, previous_window,
                                   window, settled, draws, divergences, jumped, moves, upheld)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tuning, scale, step_size, smoothing, penalty)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Convergence, r_hat, ess_bulk, ess_tail)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HamiltonianState, chains, tuning, transitions, first_kept,
                                   kept_values, kept_gradients, jumps, jump_rounds, worst,
                                   checked_draws)

}  // namespace ligeia
