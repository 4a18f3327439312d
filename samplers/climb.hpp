#pragma once

#include <array>
#include <optional>
#include <vector>

#include "ligeia/samplers/optimiser.hpp"

namespace ligeia {

/// The values that a fit allows a parameter.
std::array<double, 2> fitted_range(const Prior& prior, Eigen::Index parameter);

/// The objective at each row of `points`: minus infinity outside the prior, or with `cut` where a
/// margin fails.
Eigen::ArrayXd objective_at(Problem& problem, Objective objective, const Eigen::MatrixXd& points,
                            bool cut);

/// Holds a parameter near a value, at a cost of ((parameter - value) / width)^2. The highest point
/// under that cost is also the highest for the value that the parameter then has.
struct Pin {
  Eigen::Index parameter = 0;
  double value = 0;
  double width = 1;

  [[nodiscard]] double offset(const Eigen::VectorXd& point) const {
    return (point[parameter] - value) / width;
  }
};

struct Climb {
  Objective objective = Objective::likelihood;
  /// The smoothings to climb under in turn, before the exact function. They carry a climb over the
  /// steps that hard edges make.
  std::vector<double> smoothings;
  std::optional<Pin> pin;

  /// From each start, the highest point met that passes every margin, with its value before the
  /// pin's cost. That is minus infinity if there was none. All starts share each batch.
  std::vector<Optimum> from(const std::vector<Eigen::VectorXd>& starts, Problem& problem) const;
};

}  // namespace ligeia
