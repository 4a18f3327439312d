#include <algorithm>
#include <cmath>

#include "climb.hpp"
#include "ligeia/core/error.hpp"
#include "starts.hpp"

namespace ligeia {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Two optima are distinct if the line between them dips this far below the lower.
constexpr double kValley = 0.5;

bool joined(Problem& problem, Objective objective, const Optimum& higher, const Optimum& lower) {
  const VectorXd shares = VectorXd::LinSpaced(5, 0.15, 0.85);
  const MatrixXd line =
      (shares * (higher.point - lower.point).transpose()).rowwise() + lower.point.transpose();
  return objective_at(problem, objective, line, /*cut=*/false).minCoeff() > lower.value - kValley;
}

std::vector<Optimum> distinct(Problem& problem, Objective objective, std::vector<Optimum> ends) {
  std::ranges::stable_sort(ends, std::greater(), &Optimum::value);
  if (std::isinf(ends.at(0).value)) {
    MatrixXd points(ends.size(), problem.prior().dimension());
    for (Index i = 0; i < points.rows(); ++i) points.row(i) = ends[i].point;
    throw InputError("{}", problem.explain_rejection(points));
  }
  std::vector<Optimum> optima;
  for (const Optimum& end : ends) {
    if (std::isinf(end.value)) break;
    const auto same = std::ranges::find_if(
        optima, [&](const Optimum& higher) { return joined(problem, objective, higher, end); });
    if (same == optima.end()) {
      optima.push_back(end);
    } else {
      same->starts += end.starts;
    }
  }
  return optima;
}

}  // namespace

std::vector<Optimum> find_optima(Problem& problem, Objective objective, int starts,
                                 std::uint64_t seed) {
  require_range("starts", starts, 1, 1000);
  std::vector<VectorXd> points = find_starts(problem, starts, seed);
  for (VectorXd& point : points) point = problem.prior().from_unbounded(point);
  return distinct(problem, objective, Climb{objective, {1, 0.25}}.from(points, problem));
}

std::vector<Optimum> polish_optima(Problem& problem, Objective objective,
                                   const std::vector<Optimum>& optima) {
  std::vector<VectorXd> points;
  std::ranges::transform(optima, std::back_inserter(points), &Optimum::point);
  std::vector<Optimum> ends = Climb{objective}.from(points, problem);
  for (std::size_t i = 0; i < ends.size(); ++i) ends[i].starts = optima[i].starts;
  return distinct(problem, objective, std::move(ends));
}

std::vector<Index> at_bounds(const Prior& prior, const VectorXd& point) {
  constexpr double kNear = 1e-6;
  const VectorXd levels = prior.to_unit_cube(point);
  std::vector<Index> found;
  for (Index i = 0; i < point.size(); ++i) {
    const auto [low, high] = fitted_range(prior, i);
    const bool normal = prior.distribution(i).kind == Distribution::Kind::normal;
    const double place = normal ? (point[i] - low) / (high - low) : levels[i];
    if (std::min(place, 1 - place) < kNear) found.push_back(i);
  }
  return found;
}

}  // namespace ligeia
