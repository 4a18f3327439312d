#include "probes.hpp"

#include <algorithm>
#include <cmath>

#include "core/counting.hpp"
#include "ligeia/core/error.hpp"
#include "ligeia/samplers/weights.hpp"
#include "normal.hpp"

namespace ligeia {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;

/// The share of proposals with an excursion, and its width in latent units.
constexpr double kExcursions = 0.12;
constexpr double kExcursionWidth = 3.5;
/// In units of the live points: prior draws before margins are left to contours, and at most.
constexpr int kUsualSurvey = 8;
constexpr int kLongestSurvey = 500;

[[noreturn]] void reject(Problem& problem, Probes probes) {
  constexpr std::size_t kExamples = 512;
  std::ranges::stable_sort(probes, std::greater(), &Probe::rank);
  probes.resize(std::min(probes.size(), kExamples));
  throw InputError("{}", problem.explain_rejection(points_of(probes, problem.prior())));
}

}  // namespace

void to_json(nlohmann::json& out, const Probes& probes) {
  MatrixXd columns(probes.empty() ? 0 : probes[0].position.size() + 4, probes.size());
  for (Index i = 0; const Probe& one : probes) {
    columns.col(i++) << one.rank.stability, one.log_likelihood(), one.log_mass, one.birth,
        one.position;
  }
  out = columns;
}

void from_json(const nlohmann::json& in, Probes& probes) {
  const auto columns = in.get<MatrixXd>();
  probes.clear();
  for (const auto& one : columns.colwise()) {
    probes.push_back({one.tail(one.size() - 4), {one[0], one[1]}, one[2], one[3]});
  }
}

MatrixXd positions_of(const Probes& probes) {
  MatrixXd rows(probes.size(), probes.at(0).position.size());
  for (Index i = 0; i < rows.rows(); ++i) rows.row(i) = probes[i].position;
  return rows;
}

MatrixXd points_of(const Probes& probes, const Prior& prior) {
  MatrixXd rows(probes.size(), prior.dimension());
  for (Index i = 0; i < rows.rows(); ++i) rows.row(i) = prior.from_unbounded(probes[i].position);
  return rows;
}

Probes probe(Problem& problem, const MatrixXd& positions) {
  Probes probes;
  for (const auto& position : positions.rowwise()) probes.push_back({.position = position});
  const MatrixXd points = points_of(probes, problem.prior());
  std::vector<Index> allowed;
  for (Index i = 0; i < points.rows(); ++i) {
    if (points.row(i).allFinite() && problem.prior().allows(points.row(i))) allowed.push_back(i);
  }
  const auto results = problem.evaluate(points(allowed, Eigen::placeholders::all), {});
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Evaluation& result = results[i];
    if (!std::isfinite(result.log_likelihood) || result.margins.hasNaN()) continue;
    const double worst = result.margins.size() > 0 ? result.margins.maxCoeff() : 0;
    probes[allowed[i]].rank = worst > 0 ? Rank{-worst} : Rank{0, result.log_likelihood};
  }
  return probes;
}

bool survey_prior(Problem& problem, int live_points, Probes& probes, Random& random) {
  MatrixXd positions(live_points, problem.prior().dimension());
  for (auto row : positions.rowwise()) row = problem.prior().draw_unbounded(random);
  std::ranges::move(probe(problem, positions), std::back_inserter(probes));
  for (Probe& one : probes) one.log_mass = -std::log(probes.size());

  if (std::ranges::count_if(probes, &Rank::passes, &Probe::rank) >= live_points) return true;
  const Index rounds = std::ssize(probes) / live_points;
  if (rounds < kUsualSurvey) return false;
  const Index finite = std::ranges::count_if(probes, [](auto& p) { return p.rank > Rank(); });
  if (finite >= live_points) return true;
  if (finite * kLongestSurvey < live_points * rounds) reject(problem, probes);
  return false;
}

void require_hope(Problem& problem, const Probes& live, const Rank& threshold, double log_volume) {
  constexpr double kLeastLogVolume = -50;
  constexpr double kLeastSpread = 0.01;
  const double best = std::ranges::max(live, {}, &Probe::rank).rank.stability;
  if (best < 0 &&
      (log_volume < kLeastLogVolume || threshold.stability - best > kLeastSpread * best)) {
    reject(problem, live);
  }
}

ArrayXd log_prior_ratio(const Prior& prior, const Flow::Mapped& mapped) {
  const double chance = kExcursions / static_cast<double>(mapped.latent.cols());
  const Eigen::ArrayXXd squares = mapped.latent.array().square() / 2;
  const Eigen::ArrayXXd wide = squares / (kExcursionWidth * kExcursionWidth);
  const Eigen::ArrayXXd log_densities =
      normal_log_density(0) - wide +
      (chance / kExcursionWidth + (1 - chance) * (wide - squares).exp()).log();
  return unit_normal_log_density(mapped.points) - std::log(prior.allowed_share()) -
         log_densities.rowwise().sum() - mapped.log_slope;
}

Probes propose(Problem& problem, const Flow& flow, Index count, Random& random) {
  MatrixXd latent = random.normal(count, flow.centre.size());
  for (double& value : latent.reshaped()) {
    if (random.uniform() * static_cast<double>(latent.cols()) < kExcursions)
      value *= kExcursionWidth;
  }
  const Flow::Mapped mapped = flow.from_latent(latent);
  const ArrayXd log_masses = log_prior_ratio(problem.prior(), mapped) - std::log(count);
  Probes probes = probe(problem, mapped.points);
  for (Index i = 0; i < count; ++i) {
    if (std::isfinite(log_masses[i])) {
      probes[i].log_mass = log_masses[i];
    } else {
      probes[i] = {.position = flow.centre, .log_mass = kNever};
    }
  }
  return probes;
}

Samples equal_weight_samples(const Probes& probes, const ArrayXd& log_weights, const Prior& prior,
                             Random random) {
  std::vector<Index> order = counting<Index>(std::ssize(probes));
  random.shuffle(order);
  const ArrayXd weights = log_weights(order);
  const double ess = weighted_ess(weights);
  const std::vector<Index> chosen = resample(weights, std::lround(2 * ess), random);
  Samples samples{.points = MatrixXd(chosen.size(), prior.dimension())};
  ArrayXd copies = ArrayXd::Zero(weights.size());
  for (Index row = 0; const Index i : chosen) {
    samples.points.row(row++) = prior.from_unbounded(probes[order[i]].position);
    ++copies[i];
  }
  samples.resampled_ess = weighted_ess(copies.log());
  samples.diagnostics["weighted_ess"] = ess;
  return samples;
}

}  // namespace ligeia
