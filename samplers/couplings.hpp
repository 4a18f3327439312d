#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

#include "ligeia/samplers/flow.hpp"

namespace ligeia {

/// A flow's layers, as LibTorch operations on a flat vector of weights. Batches are float32
/// [D, n], so that every operation runs along contiguous rows.
class Couplings {
 public:
  Couplings(Eigen::Index dimension, const FlowShape& shape, const at::Device& device);

  /// Weights that only permute the coordinates.
  [[nodiscard]] Eigen::VectorXf initial_weights() const;

  struct Result {
    at::Tensor values;     ///< [D, n].
    at::Tensor log_slope;  ///< ln |det d(latent) / d(point)| in either direction, [n].
  };
  [[nodiscard]] Result to_latent(const at::Tensor& weights, const at::Tensor& points) const;
  [[nodiscard]] Result from_latent(const at::Tensor& weights, const at::Tensor& latent) const;

  /// Rows of `values` [n, D] as a batch on the device.
  [[nodiscard]] at::Tensor batch(const Eigen::MatrixXd& values) const;
  [[nodiscard]] at::Tensor upload(const Eigen::VectorXf& values) const;

 private:
  struct Block {
    bool spline = false;
    at::Tensor permutation;  ///< [D, D].
  };

  [[nodiscard]] std::vector<at::Tensor> unpack(const at::Tensor& weights) const;
  [[nodiscard]] Result couple(const Block& block, at::TensorList weights, const at::Tensor& values,
                              bool inverse) const;
  [[nodiscard]] Result spline(const at::Tensor& raw, const at::Tensor& values, bool inverse) const;

  FlowShape shape_;
  at::Device device_;
  std::vector<Block> blocks_;
  std::vector<std::array<std::int64_t, 2>> shapes_;  ///< Of each piece of the weights.
  at::Tensor knot_steps_;                            ///< From bins' shares to knots, [K + 1, K].
  at::Tensor knot_offsets_;                          ///< [K + 1, 1].
};

}  // namespace ligeia
