#pragma once

#include <exception>
#include <functional>
#include <utility>

#include "ligeia/samplers/problem.hpp"

namespace ligeia {

/// Thrown through a sampler that has been asked to stop.
class Interrupted : public std::exception {};

/// Stands between a sampler and a problem, to count evaluations and to end a run at any of them.
class MonitoredProblem final : public Problem {
 public:
  /// evaluate() throws Interrupted once `interrupted` returns true.
  explicit MonitoredProblem(Problem& problem, std::function<bool()> interrupted = {})
      : problem_(&problem), interrupted_(std::move(interrupted)) {}

  [[nodiscard]] const Prior& prior() const override { return problem_->prior(); }
  std::vector<Evaluation> evaluate(const Eigen::MatrixXd& points, const Request& request) override;
  [[nodiscard]] bool has_stand_in() const override { return problem_->has_stand_in(); }
  [[nodiscard]] bool values_are_dear() const override { return problem_->values_are_dear(); }
  [[nodiscard]] std::optional<Eigen::VectorXd> mirror_image(
      const Eigen::VectorXd& point) const override {
    return problem_->mirror_image(point);
  }
  [[nodiscard]] std::string tensor_device() const override { return problem_->tensor_device(); }
  std::string explain_rejection(const Eigen::MatrixXd& points) override {
    return problem_->explain_rejection(points);
  }

  EvaluationCounts counts;

 private:
  Problem* problem_;
  std::function<bool()> interrupted_;
};

}  // namespace ligeia
