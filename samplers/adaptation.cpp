#include "adaptation.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "starts.hpp"
#include "symmetric.hpp"

namespace ligeia {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Until this share of warm-up, chains may still be on their way to the posterior.
constexpr double kSettling = 0.3;
/// Until this share, stray chains are moved to the best one.
constexpr double kRescuing = 0.7;
/// From this share on, only the step size adapts.
constexpr double kFrozen = 0.85;
constexpr int kFirstWindow = 10;
constexpr double kMaxGapSpread = 0.5;
constexpr double kLeastSmoothing = 1.0 / 64;
/// Outside to inside: 80% of draws are kept.
constexpr double kOutsideOdds = 0.25;
constexpr double kLeastPenalty = 10;
constexpr double kMaxPenalty = 1e6;

template <class Quantity>
double window_mean(const Chain& chain, const Quantity& quantity) {
  double sum = 0;
  for (const WarmupSample& sample : chain.window) sum += std::invoke(quantity, sample);
  return sum / static_cast<double>(chain.window.size());
}

/// Each chain's last two windows about their own mean, side by side: chains in different modes
/// then still agree on a metric.
MatrixXd pool(const std::vector<Chain>& chains, VectorXd WarmupSample::* quantity) {
  MatrixXd pooled(chains[0].position.size(), 0);
  for (const Chain& chain : chains) {
    const Index count = std::ssize(chain.previous_window) + std::ssize(chain.window);
    Index column = pooled.cols();
    pooled.conservativeResize(Eigen::NoChange, column + count);
    for (const auto* window : {&chain.previous_window, &chain.window}) {
      for (const WarmupSample& sample : *window) pooled.col(column++) = sample.*quantity;
    }
    const VectorXd mean = pooled.rightCols(count).rowwise().mean();
    pooled.rightCols(count).colwise() -= mean;
  }
  return pooled;
}

void adapt_smoothing(HamiltonianState& state) {
  double variance = 0;
  for (const Chain& chain : state.chains) {
    const double mean = window_mean(chain, &WarmupSample::gap);
    variance += window_mean(chain, [&](const auto& s) { return std::pow(s.gap - mean, 2); });
  }
  if (std::sqrt(variance / static_cast<double>(state.chains.size())) > kMaxGapSpread) {
    state.tuning.smoothing = std::max(state.tuning.smoothing / 2, kLeastSmoothing);
  }
}

void adapt_penalty(HamiltonianState& state) {
  double inside = 0;
  for (const Chain& chain : state.chains) inside += window_mean(chain, &WarmupSample::inside);
  const double odds = static_cast<double>(state.chains.size()) / inside - 1;
  // The mass outside goes as the wall's thickness, or one over the root of its strength.
  const double factor = std::clamp(std::pow(odds / kOutsideOdds, 2), 0.5, 3.0);
  state.tuning.penalty = std::clamp(state.tuning.penalty * factor, kLeastPenalty, kMaxPenalty);
}

/// Moves chains whose density is so far below the best chain's that their mode holds no mass, and
/// those that have stayed beyond a cut while others have not.
void rescue_chains(std::vector<Chain>& chains) {
  const auto settled = [](const Chain& c) { return window_mean(c, &WarmupSample::inside) > 0.1; };
  const bool any_settled = std::ranges::any_of(chains, settled);
  const auto level = [&](const Chain& c) {
    return any_settled && !settled(c) ? -HUGE_VAL : window_mean(c, &WarmupSample::log_density);
  };
  const Chain best = *std::ranges::max_element(chains, {}, level);
  for (Chain& chain : chains) {
    if (level(chain) > level(best) - negligible_drop(best.position.size())) continue;
    chain = best;
    chain.position = best.window[best.window.size() / 2].position;
  }
}

}  // namespace

int window_end(int transition, int warmup) {
  const int frozen = static_cast<int>(kFrozen * warmup);
  if (transition >= frozen) return warmup;
  int end = 0;
  while (end <= transition) end += std::max(kFirstWindow, end / 3);
  return end + end / 6 > frozen ? frozen : end;
}

StepSizeSearch search_from(double step_size) {
  const double start = std::log(step_size);
  return {.centre = start, .current = start, .average = start};
}

void update(StepSizeSearch& search, double acceptance, double target) {
  const double count = ++search.count;
  search.shortfall += (target - acceptance - search.shortfall) / (count + 10);
  // Four times the usual damping: the step then varies little, and so ends near the target.
  search.current = search.centre - search.shortfall * std::sqrt(count) / 0.2;
  search.average += std::pow(count, -0.75) * (search.current - search.average);
}

MatrixXd fisher_scale(const MatrixXd& positions, const MatrixXd& gradients) {
  // The prior is a unit normal, so no direction should be much wider.
  const VectorXd sigma =
      ((positions.rowwise().norm().array() + 1e-12) / (gradients.rowwise().norm().array() + 1e-12))
          .sqrt()
          .min(1e3);
  const Index dimension = positions.rows();
  if (positions.cols() < 6 * dimension) return sigma.asDiagonal();

  const auto scatter = [&](const MatrixXd& columns) -> MatrixXd {
    return columns * columns.transpose() + 1e-5 * MatrixXd::Identity(dimension, dimension);
  };
  const auto root = [](double value) { return std::sqrt(std::max(value, 1e-12)); };
  const MatrixXd of_gradients = scatter(sigma.asDiagonal() * gradients);
  const MatrixXd half = of_eigenvalues(of_gradients, root);
  const MatrixXd inverse_half = of_eigenvalues(of_gradients, [&](double v) { return 1 / root(v); });
  const MatrixXd middle = half * scatter(sigma.cwiseInverse().asDiagonal() * positions) * half;
  const MatrixXd covariance = inverse_half * of_eigenvalues(middle, root) * inverse_half;
  return sigma.asDiagonal() * of_eigenvalues(covariance, root);
}

void end_window(HamiltonianState& state, int warmup) {
  if (state.transitions < warmup) {
    if (state.transitions > kSettling * warmup / 2) {
      if (state.transitions < kRescuing * warmup) rescue_chains(state.chains);
      adapt_penalty(state);
    }
    if (state.transitions > kSettling * warmup) adapt_smoothing(state);
    state.tuning.scale = fisher_scale(pool(state.chains, &WarmupSample::position),
                                      pool(state.chains, &WarmupSample::gradient));
  }
  double log_step = 0;
  for (Chain& chain : state.chains) {
    log_step += chain.step.average / static_cast<double>(state.chains.size());
    chain.step = search_from(std::exp(chain.step.average));
    if (state.transitions > (kSettling + 0.1) * warmup)
      std::ranges::copy(chain.window, std::back_inserter(chain.settled));
    chain.previous_window = std::exchange(chain.window, {});
  }
  state.tuning.step_size = std::exp(log_step);
}

}  // namespace ligeia
