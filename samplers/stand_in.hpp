#pragma once

#include <optional>

#include "ligeia/core/random.hpp"
#include "ligeia/samplers/problem.hpp"

namespace ligeia {

/// A problem's stand-in or, if it has none, the problem itself.
class StandIn final : public Problem {
 public:
  explicit StandIn(Problem& exact) : exact_(&exact) {}

  [[nodiscard]] Problem& exact() const { return *exact_; }
  [[nodiscard]] const Prior& prior() const override { return exact_->prior(); }
  std::vector<Evaluation> evaluate(const Eigen::MatrixXd& points, const Request& request) override;
  [[nodiscard]] std::optional<Eigen::VectorXd> mirror_image(
      const Eigen::VectorXd& point) const override {
    return exact_->mirror_image(point);
  }
  [[nodiscard]] std::string tensor_device() const override { return exact_->tensor_device(); }
  std::string explain_rejection(const Eigen::MatrixXd& points) override {
    return exact_->explain_rejection(points);
  }

 private:
  Problem* exact_;
};

/// Delayed acceptance (Christen and Fox 2005) for one chain: a move that is reversible under the
/// stand-in's penalised density becomes so under the exact one. Positions are unbounded.
class Corrector {
 public:
  Corrector(StandIn& problem, double penalty) : problem_(&problem), penalty_(penalty) {}

  /// Whether the chain may make that move.
  bool upholds(const Eigen::VectorXd& from, const Eigen::VectorXd& to, Random& random);
  /// The same for a move that is confined to points which pass the exact margins.
  bool upholds_inside(const Eigen::VectorXd& from, const Eigen::VectorXd& to, Random& random);
  /// Whether a position has support, and passes the prior's margins and the exact ones.
  bool passes(const Eigen::VectorXd& position);

  int moves = 0;
  /// Of those. A move from which the stand-in alone would keep a draw does not count.
  int upheld = 0;

 private:
  struct Verdict {
    Eigen::VectorXd position;
    double log_ratio = 0;  ///< The exact density over the stand-in's.
    bool passes = false;
    bool passes_stand_in = false;
  };
  Verdict judge(const Eigen::VectorXd& position);
  const Verdict& stand_at(const Eigen::VectorXd& position);
  bool settle(const Eigen::VectorXd& from, Verdict to, bool allowed, Random& random);

  StandIn* problem_;
  double penalty_;
  std::optional<Verdict> here_;
};

}  // namespace ligeia
