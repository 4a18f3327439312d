#pragma once

#include <fmt/format.h>

#include <functional>
#include <utility>

#include "ligeia/samplers/problem.hpp"

namespace ligeia {

struct ValueAndGradient {
  double value = 0;
  Eigen::VectorXd gradient;
};
using Formula = std::function<ValueAndGradient(const Eigen::VectorXd&)>;

inline ValueAndGradient unit_gaussian(const Eigen::VectorXd& x) {
  return {-x.squaredNorm() / 2, -x};
}

/// x0, x1 and so on, each uniform on [-reach, reach].
inline PriorDefinition box(int dimension, double reach) {
  PriorDefinition definition;
  for (int i = 0; i < dimension; ++i) {
    definition.free.push_back({fmt::format("x{}", i), {.low = -reach, .high = reach}});
  }
  return definition;
}

/// A Problem given by formulas.
class Target final : public Problem {
 public:
  Target(const PriorDefinition& definition, Formula log_likelihood)
      : prior_(definition), log_likelihood_(std::move(log_likelihood)) {}

  /// A cut that passes where this is at most zero.
  Formula margin;
  /// ln L gains `step` where x0 > 0.
  double step = 0;

  [[nodiscard]] const Prior& prior() const override { return prior_; }

  std::vector<Evaluation> evaluate(const Eigen::MatrixXd& points, const Request& request) override {
    std::vector<Evaluation> results;
    for (const auto& row : points.rowwise()) {
      const Eigen::VectorXd x = row;
      const auto [value, gradient] = log_likelihood_(x);
      const double width = 0.3 * request.smoothing;
      const double ramp = 1 / (1 + std::exp(-x[0] / width));
      Evaluation result{.log_likelihood = value + (x[0] > 0 ? step : 0),
                        .smoothed_log_likelihood = value + step * ramp,
                        .force = gradient};
      result.force[0] += step * ramp * (1 - ramp) / width;
      if (margin) {
        const ValueAndGradient cut = margin(x);
        result.margins = result.smoothed_margins = Eigen::VectorXd::Constant(1, cut.value);
        result.force -= 2 * request.penalty * std::max(cut.value, 0.0) * cut.gradient;
      }
      results.push_back(std::move(result));
    }
    return results;
  }

 private:
  Prior prior_;
  Formula log_likelihood_;
};

}  // namespace ligeia
