#pragma once

#include <Eigen/Core>

namespace ligeia {

/// Projected BFGS, which climbs a function on the unit cube. It is a state machine that asks for
/// one evaluation at a time, so that many can share a batch.
class QuasiNewton {
 public:
  explicit QuasiNewton(const Eigen::VectorXd& start);

  [[nodiscard]] const Eigen::VectorXd& pending() const { return pending_; }
  /// Takes the function's value and gradient at pending(). A value that is not finite is a wall.
  /// Returns true once recent steps have gained less than `tolerance` in all.
  bool accept(double value, const Eigen::VectorXd& gradient, double tolerance);

  /// Goes on from the highest position with a changed function, and keeps the curvature.
  void restart();

 private:
  void learn(const Eigen::VectorXd& step, const Eigen::VectorXd& change);
  void aim();

  Eigen::VectorXd position_;
  Eigen::VectorXd pending_;
  Eigen::VectorXd gradient_;
  Eigen::MatrixXd curvature_;  ///< Minus the Hessian's estimate.
  double value_ = 0;
  double reach_ = 0;      ///< The longest step allowed in any coordinate.
  double milestone_ = 0;  ///< The value at the last gain worth counting.
  int idle_ = 0;          ///< Evaluations since then.
};

}  // namespace ligeia
