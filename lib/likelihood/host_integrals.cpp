#include "host_integrals.hpp"

#include <ATen/ATen.h>
#include <torch/csrc/autograd/custom_function.h>

#include <Eigen/Core>
#include <algorithm>
#include <numbers>

#include "gaussian_sums.hpp"
#include "ligeia/core/parallel.hpp"
#include "ligeia/core/replay.hpp"

namespace ligeia {
namespace {

using Eigen::ArrayXf;
using Eigen::Index;
using Patch = PixelatedKde::Patch;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

std::span<double> span_of(const Tensor& tensor, std::int64_t point) {
  return {tensor.data_ptr<double>() + point * tensor.size(1),
          static_cast<std::size_t>(tensor.size(1))};
}

/// One point's integrals. `inputs` start with the redshifts, the bandwidths and the rate.
class Point {
 public:
  Point(at::TensorList inputs, std::int64_t point)
      : redshifts_(span_of(inputs[0], point)), bandwidths_(span_of(inputs[1], point)) {
    const HostRatios grid = kernel_density_grid();
    const auto rate = Eigen::ArrayXd::Map(span_of(inputs[2], point).data(), inputs[2].size(1));
    top_ = rate.maxCoeff();
    rate_ = (rate / top_).cast<float>();
    nodes_ = ArrayXf::NullaryExpr(
        rate.size(), [&](Index i) { return static_cast<float>(std::expm1(grid.log1p_z(i))); });
  }

  void integrate(const Patch& patch, std::size_t index, std::span<double> integrals) {
    sum(patch, index, {}, nullptr);
    for (std::size_t k = 0; k < sums_.size(); ++k)
      integrals[patch.first_bin + k] = sums_[k].plain * unit(index);
  }

  /// Adds to the gradients by the redshifts, by the bandwidths and by the rate's logarithm.
  void pull_back(const Patch& patch, std::size_t index, std::span<const double> adjoints,
                 const std::array<std::span<double>, 3>& gradients) {
    const Eigen::ArrayXd seeds =
        unit(index) * Eigen::ArrayXd::Map(&adjoints[patch.first_bin],
                                          static_cast<Index>(patch.end_bin - patch.first_bin));
    const double largest = seeds.abs().maxCoeff();
    if (largest == 0) return;
    const ArrayXf scaled = (seeds / largest).cast<float>();
    totals_.setZero(nodes_.size());
    sum(patch, index, std::span(scaled.data(), scaled.size()), totals_.data());
    for (Index k = 0; k < seeds.size(); ++k) {
      const double seed = seeds[k] / bandwidths_[index];
      gradients[0][patch.first_bin + k] = seed * sums_[k].by_score;
      gradients[1][index] += seed * (sums_[k].by_square - sums_[k].plain);
    }
    Eigen::ArrayXd::Map(gradients[2].data(), totals_.size()) += largest * totals_.cast<double>();
  }

 private:
  [[nodiscard]] double unit(std::size_t index) const {
    return top_ / (bandwidths_[index] * std::sqrt(2 * std::numbers::pi));
  }

  void sum(const Patch& patch, std::size_t index, std::span<const float> seeds, float* totals) {
    sums_.resize(patch.end_bin - patch.first_bin);
    sum_gaussians({std::span(nodes_.data(), nodes_.size()), rate_.data(),
                   &patch.hosts->values[patch.row * nodes_.size()]},
                  redshifts_.subspan(patch.first_bin, sums_.size()), bandwidths_[index], sums_,
                  seeds, totals);
  }

  FlushDenormals flush_;
  std::span<const double> redshifts_;
  std::span<const double> bandwidths_;
  double top_;
  ArrayXf rate_;
  ArrayXf nodes_;
  ArrayXf totals_;
  std::vector<GaussianSums> sums_;
};

struct Patches : torch::CustomClassHolder {
  std::shared_ptr<const std::vector<Patch>> all;
};

struct Integrals : torch::autograd::Function<Integrals> {
  static Tensor forward(AutogradContext* context, at::TensorList tables,
                        const c10::intrusive_ptr<Patches>& patches) {
    const Tensor integrals = at::empty_like(tables[0]);
    Replay::call(
        [patches](at::TensorList inputs, at::TensorList outputs) {
          for (std::int64_t b = 0; b < inputs[0].size(0); ++b) {
            Point point(inputs, b);
            const std::span<double> values = span_of(outputs[0], b);
            for (std::size_t p = 0; p < patches->all->size(); ++p)
              point.integrate((*patches->all)[p], p, values);
          }
        },
        tables, {integrals});
    context->save_for_backward(tables.vec());
    context->saved_data["patches"] = c10::IValue::make_capsule(patches);
    return integrals;
  }

  static variable_list backward(AutogradContext* context, const variable_list& adjoints) {
    const auto patches =
        c10::static_intrusive_pointer_cast<Patches>(context->saved_data["patches"].toCapsule());
    variable_list operands = context->get_saved_variables();
    variable_list gradients;
    for (const Tensor& operand : operands) gradients.push_back(at::empty_like(operand));
    operands.push_back(adjoints[0].contiguous());
    Replay::call(
        [patches](at::TensorList inputs, at::TensorList outputs) {
          for (std::int64_t b = 0; b < inputs[0].size(0); ++b) {
            Point point(inputs, b);
            const std::span<double> seeds = span_of(inputs[3], b);
            const std::array rows{span_of(outputs[0], b), span_of(outputs[1], b),
                                  span_of(outputs[2], b)};
            for (const std::span<double> row : rows) std::ranges::fill(row, 0);
            for (std::size_t p = 0; p < patches->all->size(); ++p)
              point.pull_back((*patches->all)[p], p, seeds, rows);
          }
        },
        operands, gradients);
    // The kernel gave the gradient by the rate's logarithm.
    return {gradients[0], gradients[1], gradients[2] / operands[2].clamp_min(1e-250), Tensor()};
  }
};

}  // namespace

Tensor integrate_hosts(std::shared_ptr<const std::vector<PixelatedKde::Patch>> patches,
                       const Tensor& redshift, const Tensor& bandwidth, const Tensor& rate) {
  const auto held = c10::make_intrusive<Patches>();
  held->all = std::move(patches);
  const variable_list tables{redshift.contiguous(), bandwidth.contiguous(), rate.contiguous()};
  return Integrals::apply(at::TensorList(tables), held);
}

}  // namespace ligeia
