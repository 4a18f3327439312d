#include "couplings.hpp"

#include <ATen/ATen.h>

#include <cmath>

#include "core/counting.hpp"

namespace ligeia {
namespace {

using at::Tensor;
using Result = Couplings::Result;

/// A block's pieces: its mixing matrix, and two networks of three matrices with their biases.
constexpr std::size_t kNetworkPieces = 6;
constexpr std::size_t kBlockPieces = 1 + 2 * kNetworkPieces;
/// Splines act on [-kReach, kReach], and leave the rest as it is.
constexpr double kReach = 4;
/// The share of that range that is split evenly, so that no bin vanishes.
constexpr double kEvenShare = 0.01;
constexpr double kMaxLogSlope = 5;

Tensor network(at::TensorList weights, const Tensor& input) {
  const Tensor first = at::silu(at::addmm(weights[1], weights[0], input));
  const Tensor second = at::silu(at::addmm(weights[3], weights[2], first));
  return at::addmm(weights[5], weights[4], second);
}

Result affine(const Tensor& raw, const Tensor& values, bool inverse) {
  const std::vector<Tensor> parts = raw.chunk(2);
  const Tensor log_slope = parts[0].clamp(-kMaxLogSlope, kMaxLogSlope);
  const Tensor slope = log_slope.exp();
  return {inverse ? values / slope - parts[1] : (values + parts[1]) * slope, log_slope.sum(0)};
}

}  // namespace

Couplings::Couplings(Eigen::Index dimension, const FlowShape& shape, const at::Device& device)
    : shape_(shape), device_(device) {
  Random random{0};
  std::vector<Eigen::Index> order = counting<Eigen::Index>(dimension);
  const std::int64_t width = shape.width;
  for (int index = 0; index < shape.spline_blocks + shape.affine_blocks; ++index) {
    random.shuffle(order);
    const bool spline = index < shape.spline_blocks;
    const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(dimension, dimension);
    blocks_.push_back({spline, batch(identity(order, Eigen::placeholders::all))});
    shapes_.push_back({dimension, dimension});
    for (const std::int64_t moved : {dimension - dimension / 2, dimension / 2}) {
      const std::int64_t outputs = moved * (spline ? 3 * shape.bins + 1 : 2);
      shapes_.insert(shapes_.end(), {{width, dimension - moved},
                                     {width, 1},
                                     {width, width},
                                     {width, 1},
                                     {outputs, width},
                                     {outputs, 1}});
    }
  }
  const auto options = at::device(device).dtype(at::kFloat);
  knot_steps_ =
      at::full({shape.bins + 1, shape.bins}, 2 * kReach * (1 - kEvenShare), options).tril(-1);
  knot_offsets_ =
      at::linspace(-kReach, kReach * (2 * kEvenShare - 1), shape.bins + 1, options).unsqueeze(1);
}

Eigen::VectorXf Couplings::initial_weights() const {
  Random random{1};
  std::vector<float> values;
  for (std::size_t piece = 0; piece < shapes_.size(); ++piece) {
    const auto [rows, columns] = shapes_[piece];
    const std::size_t place = piece % kBlockPieces;
    const bool hidden = place > 0 && (place - 1) % kNetworkPieces < kNetworkPieces - 2;
    for (std::int64_t i = 0; i < rows * columns; ++i) {
      values.push_back(hidden ? static_cast<float>(random.normal() / std::sqrt(columns)) : 0);
    }
  }
  return Eigen::VectorXf::Map(values.data(), std::ssize(values));
}

Tensor Couplings::upload(const Eigen::VectorXf& values) const {
  Tensor tensor = at::empty({values.size()}, at::kFloat);
  Eigen::VectorXf::Map(tensor.data_ptr<float>(), values.size()) = values;
  return tensor.to(device_);
}

Tensor Couplings::batch(const Eigen::MatrixXd& values) const {
  return upload(values.reshaped().cast<float>()).view({values.cols(), values.rows()});
}

std::vector<Tensor> Couplings::unpack(const Tensor& weights) const {
  std::vector<std::int64_t> sizes;
  sizes.reserve(shapes_.size());
  for (const auto& [rows, columns] : shapes_) sizes.push_back(rows * columns);
  std::vector<Tensor> pieces = weights.split_with_sizes(sizes);
  for (std::size_t i = 0; i < pieces.size(); ++i) pieces[i] = pieces[i].view(shapes_[i]);
  return pieces;
}

/// Durkan et al. (2019), equations 4 to 8. `raw` holds K widths, K heights and K + 1 slopes for
/// each row of `values`.
Result Couplings::spline(const Tensor& raw, const Tensor& values, bool inverse) const {
  const std::int64_t bins = shape_.bins;
  const std::int64_t count = values.numel();
  const std::vector<Tensor> parts =
      raw.view({3 * bins + 1, count}).split_with_sizes({2 * bins, bins + 1});
  const Tensor shares = parts[0].view({2, bins, count}).softmax(1);
  const Tensor knots = at::baddbmm(knot_offsets_, knot_steps_.expand({2, -1, -1}), shares);

  const Tensor given = values.reshape({count});
  const Tensor inside = given.clamp(-kReach, kReach);
  const Tensor inner_knots = knots.detach()[inverse ? 1 : 0].slice(0, 1, bins);
  const Tensor bin = (inside.detach() - inner_knots).sign_().clamp_min_(0).sum(0).to(at::kLong);
  const Tensor ends = at::stack({bin, bin + 1});
  const std::vector<Tensor> corners = knots.gather(1, ends.expand({2, -1, -1})).unbind(1);
  const std::vector<Tensor> start = corners[0].unbind();
  const std::vector<Tensor> size = (corners[1] - corners[0]).unbind();
  const std::vector<Tensor> slopes =
      parts[1].gather(0, ends).clamp(-kMaxLogSlope, kMaxLogSlope).exp().unbind();
  const Tensor secant = size[1] / size[0];
  const Tensor bend = (slopes[0] + slopes[1]).sub(secant, 2);

  Tensor along;
  if (inverse) {
    const Tensor rise = ((inside - start[1]) / size[1]).clamp(0, 1);
    const Tensor linear = slopes[0] - rise * bend;
    const Tensor discriminant = linear.square() + 4 * (secant - linear) * secant * rise;
    along = (2 * secant * rise / (linear + discriminant.clamp_min(0).sqrt()).clamp_min(1e-30))
                .clamp(0, 1);
  } else {
    along = (inside - start[0]) / size[0];
  }
  const Tensor square = along * along;
  const Tensor middle = along - square;
  const Tensor denominator = secant.addcmul(bend, middle);
  const Tensor mapped =
      inverse
          ? start[0].addcmul(size[0], along)
          : start[1].addcmul(size[1], (secant * square).addcmul(slopes[0], middle) / denominator);
  const Tensor ratio = secant / denominator;
  const Tensor slope = ratio * ratio * (slopes[0].lerp(slopes[1], along) - bend * middle);
  const Tensor log_slope = slope.clamp_min(1e-10).log().masked_fill(given != inside, 0);
  return {(mapped + given - inside).view_as(values), log_slope.view_as(values).sum(0)};
}

/// Transforms each half of `values` in turn, given the other.
Result Couplings::couple(const Block& block, at::TensorList weights, const Tensor& values,
                         bool inverse) const {
  const std::int64_t dimension = values.size(0);
  std::vector<Tensor> halves = values.split_with_sizes({dimension - dimension / 2, dimension / 2});
  Tensor log_slope = values.new_zeros({values.size(1)});
  for (const std::size_t turn : {0, 1}) {
    const std::size_t moved = inverse ? 1 - turn : turn;
    if (halves[moved].size(0) == 0) continue;
    const Tensor raw =
        network(weights.slice(moved * kNetworkPieces, kNetworkPieces), halves[1 - moved]);
    const Result result =
        block.spline ? spline(raw, halves[moved], inverse) : affine(raw, halves[moved], inverse);
    halves[moved] = result.values;
    log_slope = log_slope + result.log_slope;
  }
  return {at::cat(halves), log_slope};
}

Result Couplings::to_latent(const Tensor& weights, const Tensor& points) const {
  const std::vector<Tensor> pieces = unpack(weights);
  Result state{points, points.new_zeros({points.size(1)})};
  for (std::size_t i = 0; i < blocks_.size(); ++i) {
    const at::TensorList own = at::TensorList(pieces).slice(i * kBlockPieces, kBlockPieces);
    const Result coupled =
        couple(blocks_[i], own.slice(1), blocks_[i].permutation.mm(state.values), false);
    // The mixing matrix is triangular with ones on its diagonal, so it keeps volumes.
    state = {coupled.values.addmm(own[0].tril(-1), coupled.values),
             state.log_slope + coupled.log_slope};
  }
  return state;
}

Result Couplings::from_latent(const Tensor& weights, const Tensor& latent) const {
  const std::vector<Tensor> pieces = unpack(weights);
  Result state{latent, latent.new_zeros({latent.size(1)})};
  for (std::size_t i = blocks_.size(); i-- > 0;) {
    const at::TensorList own = at::TensorList(pieces).slice(i * kBlockPieces, kBlockPieces);
    const Tensor unmixed = at::linalg_solve_triangular(own[0], state.values, /*upper=*/false,
                                                       /*left=*/true, /*unitriangular=*/true);
    const Result coupled = couple(blocks_[i], own.slice(1), unmixed.contiguous(), true);
    state = {blocks_[i].permutation.t().mm(coupled.values), state.log_slope + coupled.log_slope};
  }
  return state;
}

}  // namespace ligeia
