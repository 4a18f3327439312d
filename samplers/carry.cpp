#include "ligeia/samplers/carry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ligeia/samplers/weights.hpp"

namespace ligeia {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Eigen::placeholders::all;

constexpr double kLeastEss = 100;
constexpr double kMaxShareBeyond = 0.05;
constexpr double kMaxPriorBeyond = 0.01;
constexpr int kPriorDraws = 4000;
constexpr Index kWalkers = 128;
constexpr Index kStepsPerDimension = 20;
constexpr Index kStepsPerLook = 10;

/// `score(evaluation)` of each point, or minus infinity outside the prior.
template <class Score>
ArrayXd scores(Problem& problem, const MatrixXd& points, const Score& score) {
  std::vector<Index> distinct;
  std::vector<Index> places;
  for (Index i = 0; i < points.rows(); ++i) {
    const bool inside = std::isfinite(problem.prior().log_density(points.row(i)));
    if (inside && (i == 0 || points.row(i) != points.row(i - 1))) distinct.push_back(i);
    places.push_back(inside ? std::ssize(distinct) - 1 : -1);
  }
  const std::vector<Evaluation> found = problem.evaluate(points(distinct, all), {});
  return ArrayXd::NullaryExpr(
      points.rows(), [&](Index i) { return places[i] < 0 ? -HUGE_VAL : score(found[places[i]]); });
}

ArrayXd cut_log_likelihoods(Problem& problem, const MatrixXd& points) {
  return scores(problem, points, [](const Evaluation& one) {
    return one.passes() && std::isfinite(one.log_likelihood) ? one.log_likelihood : -HUGE_VAL;
  });
}

template <class Map>
MatrixXd map_rows(MatrixXd rows, const Map& map) {
  for (auto row : rows.rowwise()) row = map(row.transpose()).transpose();
  return rows;
}

double share_of_prior_beyond(const Prior& from, const Prior& to, Random& random) {
  double beyond = 0;
  for (int i = 0; i < kPriorDraws; ++i)
    beyond += std::isinf(from.log_density(to.draw(random))) ? 1 : 0;
  return beyond / kPriorDraws;
}

/// Metropolis chains start at `draws` of `to` and step by the differences of those. In the second
/// half of their walk, this share of their states lies where `from` is zero.
double share_of_posterior_beyond(Problem& from, Problem& to, const MatrixXd& draws,
                                 Random& random) {
  const Prior& prior = to.prior();
  const MatrixXd archive =
      map_rows(draws, [&](const VectorXd& x) { return prior.to_unbounded(x); });
  const auto pick = [&] {
    return archive.row(static_cast<Index>(random.uniform() * static_cast<double>(archive.rows())));
  };
  const auto bounded = [&](const MatrixXd& positions) {
    return map_rows(positions, [&](const VectorXd& x) { return prior.from_unbounded(x); });
  };
  const auto log_density = [&](const MatrixXd& positions) -> ArrayXd {
    return cut_log_likelihoods(to, bounded(positions)) -
           positions.rowwise().squaredNorm().array() / 2;
  };
  MatrixXd walkers(kWalkers, prior.dimension());
  for (auto walker : walkers.rowwise()) walker = pick();
  ArrayXd densities = log_density(walkers);
  const double longest = 2.38 / std::sqrt(2 * prior.dimension());
  const Index steps = kStepsPerDimension * std::max<Index>(prior.dimension(), 4);
  double beyond = 0;
  double looked = 0;
  for (Index step = 1; step <= steps; ++step) {
    MatrixXd proposals = walkers;
    for (auto proposal : proposals.rowwise()) {
      const double length = longest * std::exp(-1.5 * random.uniform());
      proposal += length * pick();
      proposal -= length * pick();
    }
    const ArrayXd proposed = log_density(proposals);
    for (Index i = 0; i < kWalkers; ++i) {
      if (!(std::log(random.uniform()) < proposed[i] - densities[i])) continue;
      walkers.row(i) = proposals.row(i);
      densities[i] = proposed[i];
    }
    if (2 * step <= steps || step % kStepsPerLook != 0) continue;
    beyond += cut_log_likelihoods(from, bounded(walkers)).isInf().cast<double>().sum();
    looked += kWalkers;
  }
  return beyond / looked;
}

}  // namespace

ArrayXd log_likelihoods(Problem& problem, const MatrixXd& points) {
  return scores(problem, points, [](const Evaluation& one) { return one.log_likelihood; });
}

Carried judge_weights(const ArrayXd& log_weights, double ess) {
  Carried carried{.log_weights = log_weights,
                  .ess = ess * weighted_ess(log_weights) / static_cast<double>(log_weights.size()),
                  .pareto_k = pareto_k(log_weights)};
  if (!(carried.ess >= kLeastEss)) {
    carried.obstacle = fmt::format("the weights leave an ESS of {:.0f}, where {} are needed",
                                   carried.ess, kLeastEss);
  } else if (!tail_is_safe(carried.pareto_k, largest_share(log_weights))) {
    carried.obstacle =
        fmt::format("a few draws take the weight, with a Pareto k of {:.2f}", carried.pareto_k);
  }
  return carried;
}

Carried carry(Problem& from, const Samples& samples, Problem& to, std::uint64_t seed,
              bool same_likelihood) {
  Random random{seed};
  if (const double share = share_of_prior_beyond(from.prior(), to.prior(), random);
      share > kMaxPriorBeyond) {
    return {.obstacle = fmt::format("{:.0f}% of the new prior lies outside the old one, where "
                                    "there are no draws",
                                    100 * share)};
  }
  const MatrixXd& points = samples.points;
  ArrayXd log_weights = ArrayXd::Zero(points.rows());
  if (!same_likelihood)
    log_weights = cut_log_likelihoods(to, points) - log_likelihoods(from, points);
  for (Index i = 0; i < points.rows(); ++i)
    log_weights[i] +=
        to.prior().log_density(points.row(i)) - from.prior().log_density(points.row(i));
  Carried carried = judge_weights(log_weights, samples.least_ess());
  if (!carried.obstacle.empty()) return carried;
  carried.beyond_share =
      share_of_posterior_beyond(from, to, resampled(samples, carried, {seed, 1}).points, random);
  if (carried.beyond_share > kMaxShareBeyond) {
    carried.obstacle = fmt::format(
        "at least {:.0f}% of the new posterior lies beyond the old one's cut or support, where "
        "there are no draws",
        100 * carried.beyond_share);
  }
  return carried;
}

Samples resampled(const Samples& samples, const Carried& carried, Random random) {
  return {
      .points = samples.points(resample(carried.log_weights, samples.points.rows(), random), all),
      .resampled_ess = carried.ess};
}

}  // namespace ligeia
