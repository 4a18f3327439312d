#include <algorithm>
#include <cmath>

#include "climb.hpp"
#include "symmetric.hpp"

namespace ligeia {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;

/// The curvature along axes of half a sigma. Differences over shorter ones would see the steps that
/// samples make at hard edges.
constexpr double kCurvature = 0.25;
constexpr double kMaxGrowth = 4;
constexpr int kMaxRounds = 10;

/// How far the objective falls at the optimum plus and minus each row of `steps`, [n, 2].
Eigen::ArrayX2d drops(Problem& problem, Objective objective, const Optimum& optimum,
                      const MatrixXd& steps) {
  MatrixXd points(2 * steps.rows(), steps.cols());
  points << steps, -steps;
  points.rowwise() += optimum.point.transpose();
  return (optimum.value - objective_at(problem, objective, points, /*cut=*/true))
      .reshaped(steps.rows(), 2);
}

/// Minus the Hessian in units of the rows of `axes`, by central differences.
MatrixXd curvature(Problem& problem, Objective objective, const Optimum& optimum,
                   const MatrixXd& axes) {
  MatrixXd result(axes.rows(), axes.rows());
  for (Index i = 0; i < axes.rows(); ++i) {
    const auto along = [&](double sign) -> ArrayXd {
      const MatrixXd steps = (axes.topRows(i + 1).rowwise() + sign * axes.row(i)) / 2;
      return drops(problem, objective, optimum, steps).rowwise().sum();
    };
    result.row(i).head(i + 1) = along(1) - along(-1);
  }
  return result.selfadjointView<Eigen::Lower>();
}

}  // namespace

Laplace laplace(Problem& problem, Objective objective, const Optimum& optimum) {
  const Prior& prior = problem.prior();
  MatrixXd axes = MatrixXd::Zero(prior.dimension(), prior.dimension());
  for (Index i = 0; i < axes.rows(); ++i) {
    const Distribution& d = prior.distribution(i);
    axes(i, i) =
        1e-3 * std::min(d.quantile(0.75) - d.quantile(0.25), std::abs(optimum.point[i]) + 1);
  }
  const auto walled = [] { return Laplace{.obstacle = "a bound or a cut lies within one sigma"}; };
  for (int round = 0; round < kMaxRounds; ++round) {
    const MatrixXd measured = curvature(problem, objective, optimum, axes) / kCurvature;
    if (!measured.allFinite()) return walled();
    axes = of_eigenvalues(
               measured,
               [](double value) { return std::min(1 / std::sqrt(std::abs(value)), kMaxGrowth); }) *
           axes;
    const ArrayXd values = measured.selfadjointView<Eigen::Lower>().eigenvalues();
    if (values.minCoeff() < 0.7 || values.maxCoeff() > 1.4) continue;

    const MatrixXd sigmas = axes / std::sqrt(kCurvature);
    const Eigen::ArrayX2d falls = drops(problem, objective, optimum, sigmas);
    if (!falls.allFinite()) return walled();
    if (falls.minCoeff() < 0.25 || falls.maxCoeff() > 1) break;
    return {.covariance = sigmas.transpose() * sigmas};
  }
  return {.obstacle = "the maximum is far from Gaussian"};
}

}  // namespace ligeia
