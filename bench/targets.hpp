#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "ligeia/samplers/sampler.hpp"

/// Posteriors with known answers, for the samplers' tests and benchmarks.
namespace ligeia {

struct ValueAndGradient {
  double value = 0;
  Eigen::VectorXd gradient;
};
using Formula = std::function<ValueAndGradient(const Eigen::VectorXd&)>;

/// The normalised density of a unit normal.
ValueAndGradient unit_gaussian(const Eigen::VectorXd& x);

/// x0, x1 and so on, each uniform on [-reach, reach].
PriorDefinition box(int dimension, double reach);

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
  std::vector<Evaluation> evaluate(const Eigen::MatrixXd& points, const Request& request) override;

 private:
  Prior prior_;
  Formula log_likelihood_;
};

struct KnownTarget {
  std::string name;
  Target problem;
  double log_evidence = 0;
  /// A function of the point, such as which mode it is in, and its posterior mean.
  std::function<double(const Eigen::VectorXd&)> quantity;
  double mean = 0;

  /// The mean of the quantity over `samples`.
  [[nodiscard]] Measured measure(const Samples& samples) const;
};

std::vector<KnownTarget> known_targets();
/// Throws std::out_of_range for an unknown name.
KnownTarget known_target(const std::string& name);

}  // namespace ligeia
