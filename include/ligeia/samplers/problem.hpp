#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ligeia/samplers/prior.hpp"

namespace ligeia {

/// What a sampler wants to know of some points. Each kind includes the exact value.
struct Request {
  enum class Kind : std::uint8_t { value, force, gradients };
  Kind kind = Kind::value;
  /// For a force: how much to smooth edges, from 0 (least) to 1 (the problem's widest).
  double smoothing = 1;
  /// For a force: the strength of the penalty on positive margins.
  double penalty = 0;
  /// Asks the problem's stand-in, if it has one, whose answers are then not exact.
  bool of_stand_in = false;
};

/// What is known of one point. A margin passes at <= 0, and the likelihood is zero where one fails.
/// Gradients are with respect to the point, and mean nothing where the value is not finite.
struct Evaluation {
  /// The exact ln L before any margin is applied. Minus infinity for no support; NaN is a fault.
  double log_likelihood = 0;
  Eigen::VectorXd margins;  ///< [M].
  [[nodiscard]] bool passes() const { return (margins.array() <= 0).all(); }

  /// For a force: ln L and the margins with their steps smoothed away, and the gradient [D] of
  /// smoothed_log_likelihood - penalty(smoothed_margins).
  double smoothed_log_likelihood = 0;
  Eigen::VectorXd smoothed_margins;
  Eigen::VectorXd force;

  /// For gradients: those of the exact ln L [D] and margins [M, D].
  Eigen::VectorXd gradient;
  Eigen::MatrixXd margin_gradients;
};

/// Zero where every margin passes, and smooth everywhere.
inline double penalty(const Eigen::VectorXd& margins, double strength) {
  return strength * margins.cwiseMax(0).squaredNorm();
}

/// All that a sampler knows of a posterior.
class Problem {
 public:
  virtual ~Problem() = default;

  [[nodiscard]] virtual const Prior& prior() const = 0;

  /// One evaluation for each row of `points` [B, D]. It depends on that row alone.
  virtual std::vector<Evaluation> evaluate(const Eigen::MatrixXd& points,
                                           const Request& request) = 0;

  /// Whether it has a cheap likelihood close to its own. A sampler that moves by that one must
  /// correct its moves by exact values.
  [[nodiscard]] virtual bool has_stand_in() const { return false; }

  /// Whether exact values cost so much that by-products of a run should use the stand-in too.
  [[nodiscard]] virtual bool values_are_dear() const { return false; }

  /// Another point [D] where L is expected to be the same, if the problem knows of one. The map is
  /// its own inverse and keeps volumes. The image may lie outside the prior.
  [[nodiscard]] virtual std::optional<Eigen::VectorXd> mirror_image(
      const Eigen::VectorXd& /*point*/) const {
    return std::nullopt;
  }

  /// The LibTorch device that a sampler should put its own tensors on, such as its flows.
  [[nodiscard]] virtual std::string tensor_device() const { return "cpu"; }

  /// Tells the user why the likelihood is zero at all of `points` [B, D], and what to change.
  virtual std::string explain_rejection(const Eigen::MatrixXd& /*points*/) {
    return "the likelihood is zero at every point tried; change the priors";
  }
};

/// The number of points evaluated.
struct EvaluationCounts {
  std::int64_t value = 0;
  std::int64_t gradient = 0;
  std::int64_t not_a_number = 0;  ///< Of those, how many gave NaN.
};

}  // namespace ligeia
