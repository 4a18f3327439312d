#include "ligeia/samplers/flow.hpp"

#include <ATen/ATen.h>

#include <Eigen/LU>
#include <algorithm>

#include "couplings.hpp"
#include "normal.hpp"

namespace ligeia {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

/// On a CPU, larger batches fall out of the cache.
constexpr Index kCpuBatch = 512;
/// A smaller batch is done on the CPU before a GPU has launched its kernels.
constexpr Index kLeastGpuBatch = 256;

/// Passes the rows of `values` through the couplings in place, and returns their log_slope.
Eigen::ArrayXd pass(const Flow& flow, MatrixXd& values, bool inverse) {
  const c10::InferenceMode no_autograd;
  const at::Device device(values.rows() < kLeastGpuBatch ? "cpu" : flow.device);
  const Couplings couplings(values.cols(), flow.shape, device);
  const at::Tensor weights = couplings.upload(flow.weights);
  const double linear =
      flow.whitening.partialPivLu().matrixLU().diagonal().array().abs().log().sum();
  Eigen::ArrayXd log_slope(values.rows());
  const Index step = device.is_cpu() ? kCpuBatch : values.rows();
  for (Index first = 0; first < values.rows(); first += step) {
    auto rows = values.middleRows(first, std::min(step, values.rows() - first));
    const Couplings::Result result = inverse ? couplings.from_latent(weights, couplings.batch(rows))
                                             : couplings.to_latent(weights, couplings.batch(rows));
    const at::Tensor both =
        at::cat({result.values, result.log_slope.unsqueeze(0)}).to(at::kCPU, at::kDouble);
    const auto output = MatrixXd::Map(both.const_data_ptr<double>(), rows.rows(), rows.cols() + 1);
    rows = output.leftCols(rows.cols());
    log_slope.segment(first, rows.rows()) = output.rightCols<1>().array() + linear;
  }
  return log_slope;
}

}  // namespace

Flow Flow::identity(Index dimension, const FlowShape& shape) {
  return {.shape = shape,
          .centre = Eigen::VectorXd::Zero(dimension),
          .whitening = MatrixXd::Identity(dimension, dimension),
          .weights = Couplings(dimension, shape, at::kCPU).initial_weights()};
}

Eigen::ArrayXd Flow::Mapped::log_density() const {
  return unit_normal_log_density(latent) + log_slope;
}

Flow::Mapped Flow::to_latent(const MatrixXd& points) const {
  Mapped mapped{.points = points,
                .latent = (points.rowwise() - centre.transpose()) * whitening.transpose()};
  mapped.log_slope = pass(*this, mapped.latent, false);
  return mapped;
}

Flow::Mapped Flow::from_latent(const MatrixXd& latent) const {
  Mapped mapped{.points = latent, .latent = latent};
  mapped.log_slope = pass(*this, mapped.points, true);
  mapped.points = (mapped.points * whitening.inverse().transpose()).rowwise() + centre.transpose();
  return mapped;
}

}  // namespace ligeia
