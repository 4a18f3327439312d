#include <ATen/ATen.h>
#include <torch/csrc/autograd/autograd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "couplings.hpp"

#include "ligeia/core/parallel.hpp"
#include "ligeia/samplers/flow.hpp"
#include "ligeia/samplers/weights.hpp"
#include "repeated.hpp"
#include "symmetric.hpp"

namespace ligeia {
namespace {

using at::Tensor;
using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::placeholders::all;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr std::size_t kHeldOutOneIn = 8;
constexpr Index kMaxHeldOut = 4096;
constexpr int kStepsPerCheck = 20;
/// Whitening ignores a coordinate whose correlations are all under this, plus three errors.
constexpr double kWeakCorrelation = 0.1;
/// The weight of the control variate. Under 1, mass that leaks to where no points lie has a cost.
constexpr double kControl = 0.9;
constexpr double kAveraging = 0.1;
constexpr double kWeightDecay = 0.01;
constexpr double kMaxRescaling = 1.5;
constexpr double kMaxGradient = 5;

/// Draws training or held-out points. Which a point is depends on that point alone, so a flow that
/// is fitted again and again never trains on a held-out one.
class Selector {
 public:
  Selector(const WeightedPoints& data, bool held_out) : data_(&data) {
    const ArrayXd weights = normalised(data.log_weights);
    const double even = data.log_volumes.size() > 0 ? 0.5 / static_cast<double>(weights.size()) : 0;
    log_chances_ = (weights + even).log();
    for (Index i = 0; i < weights.size(); ++i) {
      if ((std::hash<double>()(data.points(i, 0)) % kHeldOutOneIn == 0) != held_out) {
        log_chances_[i] = -kInfinity;
      }
    }
    ess_ = weighted_ess(log_chances_.isFinite().select(data.log_weights, -kInfinity));
  }

  [[nodiscard]] double ess() const { return ess_; }

  [[nodiscard]] WeightedPoints draw(Index count, Random& random) const {
    std::vector<Index> rows = resample(log_chances_, count, random);
    random.shuffle(rows);
    WeightedPoints drawn{data_->points(rows, all), data_->log_weights(rows) - log_chances_(rows)};
    drawn.log_weights -= log_sum(drawn.log_weights);
    if (data_->log_volumes.size() > 0) {
      drawn.log_volumes = data_->log_volumes(rows) - log_chances_(rows);
      drawn.log_volumes -= log_sum(drawn.log_volumes);
    }
    return drawn;
  }

 private:
  const WeightedPoints* data_;
  ArrayXd log_chances_;
  double ess_ = 0;
};

/// The cross-entropy, and with volumes also ln(sum q dV). That is zero on average for any flow q,
/// and its noise cancels the cross-entropy's as q nears p.
Tensor loss(const Tensor& log_density, const Tensor& log_weights, const Tensor& log_volumes) {
  Tensor cross_entropy = -log_density.dot(log_weights.softmax(0));
  if (log_volumes.numel() == 0) return cross_entropy;
  return cross_entropy.add((log_density + log_volumes).logsumexp(0), kControl);
}

double held_out_loss(const Flow& flow, const WeightedPoints& data) {
  const auto tensor = [](const ArrayXd& values) {
    return at::tensor(at::ArrayRef(values.data(), values.size()), at::kDouble);
  };
  const auto value = loss(tensor(flow.to_latent(data.points).log_density()),
                          tensor(data.log_weights), tensor(data.log_volumes))
                         .item<double>();
  return std::isfinite(value) ? value : kInfinity;
}

/// The flow with the whitening that suits the weighted points: the one that turns coordinates
/// least.
Flow whitened(Flow flow, const MatrixXd& points, const ArrayXd& weights) {
  flow.centre = points.transpose() * weights.matrix() / weights.sum();
  const MatrixXd scaled =
      weights.sqrt().matrix().asDiagonal() * (points.rowwise() - flow.centre.transpose());
  const Eigen::VectorXd inverse_sigma = scaled.colwise().norm().cwiseMax(1e-12).cwiseInverse();
  MatrixXd correlation =
      inverse_sigma.asDiagonal() * (scaled.transpose() * scaled) * inverse_sigma.asDiagonal();
  // Chance correlations would blur what is fine in one coordinate, such as a funnel's neck.
  const double noise = std::sqrt(weights.square().sum());
  for (Index i = 0; i < correlation.rows(); ++i) {
    if ((correlation.col(i).array().abs() > kWeakCorrelation + 3 * noise).count() > 1) continue;
    correlation.col(i) = correlation.row(i) = Eigen::RowVectorXd::Unit(correlation.rows(), i);
  }
  // With few points, some directions would seem to have no width at all.
  const double scarcity = static_cast<double>(points.cols()) * noise * noise;
  correlation.diagonal().array() += std::pow(std::min(2 * scarcity, 1.0), 4) + 1e-12;
  flow.whitening = of_eigenvalues(correlation, [](double v) { return 1 / std::sqrt(v); }) *
                   inverse_sigma.asDiagonal();
  return flow;
}

/// By Huber's estimate. Heavy tails would otherwise set the scale, and leave the core too fine.
Flow robustly_whitened(Flow flow, const WeightedPoints& data) {
  constexpr int kPasses = 10;
  const auto dimension = static_cast<double>(data.points.cols());
  const double limit = dimension + 2.5 * std::sqrt(2 * dimension);
  const ArrayXd weights = normalised(data.log_weights);
  ArrayXd kept = weights;
  for (int pass = 0; pass < kPasses; ++pass) {
    flow = whitened(std::move(flow), data.points, kept);
    const double before = kept.sum();
    const ArrayXd squares =
        ((data.points.rowwise() - flow.centre.transpose()) * flow.whitening.transpose())
            .rowwise()
            .squaredNorm();
    kept = weights / (squares / limit).max(1);
    if (before - kept.sum() < 0.002) break;
  }
  return flow;
}

/// Adam on a flow's weights, with a running average of them that has less noise.
class Optimiser {
 public:
  Optimiser(const Flow& flow, FlowTraining training)
      : flow_(flow),
        training_(std::move(training)),
        couplings_(flow.centre.size(), flow.shape, at::Device(flow.device)),
        weights_(couplings_.upload(flow.weights)),
        average_(weights_.clone()),
        moments_{at::zeros_like(weights_), at::zeros_like(weights_)},
        step_(weights_.new_zeros({})),
        rate_(at::scalar_tensor(
            0, weights_.options().dtype(weights_.is_cpu() ? at::kDouble : at::kFloat))),
        descend_(repeated([this] { descend(); }, weights_.device())) {}
  Optimiser(const Optimiser&) = delete;
  Optimiser& operator=(const Optimiser&) = delete;
  ~Optimiser() = default;

  /// Takes a step on each batch of `data`, and returns the averaged flow.
  const Flow& train(const WeightedPoints& data) {
    const std::array all{couplings_.batch((data.points.rowwise() - flow_.centre.transpose()) *
                                          flow_.whitening.transpose()),
                         couplings_.upload(data.log_weights.cast<float>()),
                         couplings_.upload(data.log_volumes.cast<float>())};
    for (Index first = 0; first < data.points.rows(); first += training_.batch) {
      for (std::size_t i = 0; i < all.size(); ++i) {
        const Tensor part = all[i].slice(-1, first, first + training_.batch);
        batch_[i] = steps_ > 0 ? batch_[i].copy_(part) : part.clone();
      }
      // Adam's first steps have full size in every weight, which would undo an earlier fit.
      ++steps_;
      rate_.fill_(training_.learning_rate * std::min(steps_ / kStepsPerCheck, 1.0) *
                  std::max(1.05 - steps_ / training_.steps, 0.0));
      descend_();
    }
    flow_.weights = Eigen::VectorXf::Map(average_.cpu().const_data_ptr<float>(), average_.numel());
    return flow_;
  }

 private:
  void descend() {
    const auto& [points, log_weights, log_volumes] = batch_;
    const Tensor weights = weights_.detach().set_requires_grad(true);
    const auto [latent, log_slope] = couplings_.to_latent(weights, points);
    const Tensor log_density = log_slope.sub((latent * latent).sum(0), 0.5);
    const Tensor gradient =
        torch::autograd::grad({loss(log_density, log_weights, log_volumes)}, {weights})[0];
    gradient.nan_to_num_(0, 0, 0);
    gradient.div_((gradient.norm() / kMaxGradient).clamp_min(1));
    at::_fused_adamw_({weights_}, {gradient}, {moments_[0]}, {moments_[1]}, {}, {step_.add_(1)},
                      rate_, 0.9, 0.99, kWeightDecay, 1e-8,
                      /*amsgrad=*/false,
                      /*maximize=*/false);
    average_.lerp_(weights_, kAveraging);
  }

  Flow flow_;
  FlowTraining training_;
  Couplings couplings_;
  Tensor weights_;
  Tensor average_;
  std::array<Tensor, 2> moments_;
  Tensor step_;
  Tensor rate_;
  std::array<Tensor, 3> batch_;  ///< Points, log_weights and log_volumes.
  std::function<void()> descend_;
  double steps_ = 0;
};

}  // namespace

Flow Flow::fitted(const WeightedPoints& data, Random& random, const FlowTraining& training) const {
  const FlushDenormals flush;
  Flow present = *this;
  present.device = training.device;
  const Flow moved = robustly_whitened(present, data);
  Flow best = moved;
  best.weights = identity(centre.size(), shape).weights;
  const Selector trained_on(data, false);
  const Selector held_out(data, true);
  if (std::min(trained_on.ess(), held_out.ess()) < 2) return best;

  const Index test_count = std::min(2 * data.points.rows() / Index{kHeldOutOneIn}, kMaxHeldOut);
  const WeightedPoints test = held_out.draw(test_count, random);
  double least = held_out_loss(best, test);
  const auto consider = [&](const Flow& flow) {
    const double value = held_out_loss(flow, test);
    if (value >= least) return;
    best = flow;
    least = value;
  };
  consider(moved);
  // The old whitening may do better for now, but one far off the scale would stall later fits.
  const ArrayXd rescaling = moved.whitening.diagonal().cwiseQuotient(whitening.diagonal());
  if (rescaling.log().abs().maxCoeff() < std::log(kMaxRescaling)) consider(present);

  Optimiser optimiser(best, training);
  for (int steps = 0; steps < training.steps; steps += kStepsPerCheck) {
    consider(optimiser.train(trained_on.draw(Index{kStepsPerCheck} * training.batch, random)));
  }
  return best;
}

}  // namespace ligeia
