#include "quasi_newton.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace ligeia {
namespace {

using Eigen::Index;
using Eigen::VectorXd;

constexpr double kArmijo = 1e-4;
constexpr double kFirstReach = 0.02;
constexpr double kLongestReach = 0.25;
constexpr double kFirstCurvature = 10;
constexpr int kPatience = 20;

}  // namespace

QuasiNewton::QuasiNewton(const VectorXd& start)
    : position_(start),
      curvature_(kFirstCurvature * Eigen::MatrixXd::Identity(start.size(), start.size())) {
  restart();
}

void QuasiNewton::restart() {
  pending_ = position_;
  value_ = milestone_ = -std::numeric_limits<double>::infinity();
  reach_ = kFirstReach;
  idle_ = 0;
}

bool QuasiNewton::accept(double value, const VectorXd& gradient, double tolerance) {
  const bool first = std::isinf(value_);
  const bool finite = std::isfinite(value) && gradient.allFinite();
  if (first && !finite) return true;
  const VectorXd step = pending_ - position_;
  const double length = step.lpNorm<Eigen::Infinity>();
  // A failed step teaches as much as a good one, unless it has run far up a wall.
  if (!first && finite && value > value_ - 10) learn(step, gradient_ - gradient);
  if (first || (finite && value > value_ + kArmijo * std::max(gradient_.dot(step), 0.0))) {
    position_ = pending_;
    value_ = value;
    gradient_ = gradient;
    reach_ = std::clamp(3 * length, reach_, kLongestReach);
  } else {
    reach_ = length / 3;
  }
  if (value_ > milestone_ + tolerance) {
    milestone_ = value_;
    idle_ = 0;
  }
  aim();
  return ++idle_ > kPatience || pending_ == position_;
}

/// With Powell's damping, which keeps the curvature positive where the function's is not.
void QuasiNewton::learn(const VectorXd& step, const VectorXd& change) {
  const VectorXd expected = curvature_ * step;
  const double along = step.dot(expected);
  if (!(along > 1e-16)) return;
  const double measured = step.dot(change);
  const double trust = measured > 0.2 * along ? 1 : 0.8 * along / (along - measured);
  const VectorXd damped = trust * change + (1 - trust) * expected;
  curvature_ +=
      damped * damped.transpose() / step.dot(damped) - expected * expected.transpose() / along;
}

/// Newton's step in the coordinates that neither it nor the gradient pushes out of the cube.
void QuasiNewton::aim() {
  const auto blocked = [&](Index i, double push) {
    return push > 0 ? position_[i] >= 1 : position_[i] <= 0;
  };
  std::vector<Index> free;
  for (Index i = 0; i < position_.size(); ++i) {
    if (!blocked(i, gradient_[i])) free.push_back(i);
  }
  VectorXd direction;
  do {
    direction = VectorXd::Zero(position_.size());
    if (free.empty()) break;
    const Eigen::MatrixXd block = curvature_(free, free);
    direction(free) = block.ldlt().solve(gradient_(free).eval()).eval();
  } while (std::erase_if(free, [&](Index i) { return blocked(i, direction[i]); }) > 0);
  direction /= std::max(direction.lpNorm<Eigen::Infinity>() / reach_, 1.0);
  pending_ = direction.allFinite() ? (position_ + direction).cwiseMax(0).cwiseMin(1) : position_;
}

}  // namespace ligeia
