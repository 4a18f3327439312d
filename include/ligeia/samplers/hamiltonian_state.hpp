#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstdint>
#include <vector>

#include "ligeia/samplers/diagnostics.hpp"
#include "ligeia/samplers/problem.hpp"

/// Plain data, so that a checkpoint can hold it. Positions are in the prior's unbounded space.
namespace ligeia {

/// A kept draw.
struct Draw {
  Eigen::VectorXd point;
  double log_likelihood = 0;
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
  StepSizeSearch step;
  std::vector<WarmupSample> previous_window;
  std::vector<WarmupSample> window;
  std::vector<Draw> draws;
  int divergences = 0;  ///< After warm-up, in kept and discarded transitions alike.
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
  EvaluationCounts evaluations;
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

  /// Those draws, chain after chain: [chains * draws, D].
  [[nodiscard]] Eigen::MatrixXd points() const {
    Eigen::MatrixXd all(draw_count() * std::ssize(chains), tuning.scale.rows());
    for (Eigen::Index i = 0; i < all.cols(); ++i) all.col(i) = parameter(i).reshaped();
    return all;
  }
};

}  // namespace ligeia
