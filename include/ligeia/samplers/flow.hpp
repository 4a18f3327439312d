#pragma once

#include <Eigen/Core>
#include <string>

#include "ligeia/core/random.hpp"

namespace ligeia {

/// A block mixes the coordinates linearly, and then transforms each half given the other.
struct FlowShape {
  int spline_blocks = 1;  ///< Of rational-quadratic spline couplings, which act on the data first.
  int affine_blocks = 2;
  int width = 48;  ///< Of each coupling's two hidden layers.
  int bins = 8;
};

/// Points that stand for a density p, which need not be normalised.
struct WeightedPoints {
  Eigen::MatrixXd points;  ///< [n, D].
  /// ln(p dV), where dV is the volume that a point stands for: [n].
  Eigen::ArrayXd log_weights;
  /// ln dV, if known, up to a constant: [n] or empty. A fit then learns from p's value at each
  /// point, zeros included, and needs far fewer of them.
  Eigen::ArrayXd log_volumes;
};

struct FlowTraining {
  /// The learning rate falls to zero over these. The flow that does best on held-out points is
  /// kept.
  int steps = 1000;
  int batch = 256;
  double learning_rate = 5e-3;
  std::string device = "cpu";  ///< Of the training, and of the flow that it gives.
};

/// A normalizing flow: an invertible map from points to a unit normal's latent space. It is plain
/// data; its networks run in float32 on a LibTorch device, such as "cpu" or "cuda".
struct Flow {
  FlowShape shape;
  Eigen::VectorXd centre;     ///< [D].
  Eigen::MatrixXd whitening;  ///< [D, D]. The couplings act on whitening * (point - centre).
  Eigen::VectorXf weights;    ///< Of every layer.
  std::string device = "cpu";

  /// The unit normal in D dimensions.
  static Flow identity(Eigen::Index dimension, const FlowShape& shape = {});

  struct Mapped {
    Eigen::MatrixXd points;    ///< [n, D].
    Eigen::MatrixXd latent;    ///< [n, D].
    Eigen::ArrayXd log_slope;  ///< ln |det d(latent) / d(point)|, [n].

    [[nodiscard]] Eigen::ArrayXd log_density() const;
  };
  [[nodiscard]] Mapped to_latent(const Eigen::MatrixXd& points) const;
  [[nodiscard]] Mapped from_latent(const Eigen::MatrixXd& latent) const;

  /// The flow, trained from its present weights to minimise KL(p, flow).
  [[nodiscard]] Flow fitted(const WeightedPoints& data, Random& random,
                            const FlowTraining& training = {}) const;
};

}  // namespace ligeia
