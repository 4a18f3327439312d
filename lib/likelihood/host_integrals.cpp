#include "host_integrals.hpp"

#include <ATen/ATen.h>
#include <torch/csrc/autograd/custom_function.h>

#include <Eigen/Core>
#include <algorithm>
#include <numbers>

#include "ligeia/core/replay.hpp"

namespace ligeia {
namespace {

using Eigen::ArrayXf;
using Eigen::Index;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

/// A kernel is cut off this many bandwidths out.
constexpr double kReach = 4.5;

double* row_of(const Tensor& tensor, std::int64_t point) {
  return tensor.data_ptr<double>() + point * tensor.size(1);
}

struct Patches : torch::CustomClassHolder {
  std::shared_ptr<const std::vector<KernelDensity::Patch>> all;

  /// One bin's kernel, from node `first` on.
  struct Window {
    std::int64_t point;
    std::size_t patch;
    std::size_t bin;
    Index first;
    double bandwidth;
    Eigen::Map<ArrayXf> score;  ///< (Z - z) / bandwidth.
    Eigen::Map<ArrayXf> term;   ///< Of the sum, in units of `unit`.
    double unit;
  };

  /// `inputs` start with the redshifts, the bandwidths and the rate.
  template <class Action>
  void for_each_window(at::TensorList inputs, const Action& action) const {
    const HostRatios grid = kernel_density_grid();
    const auto count = static_cast<Index>(grid.nodes);
    const ArrayXf nodes = ArrayXf::NullaryExpr(
        count, [&](Index i) { return static_cast<float>(std::expm1(grid.log1p_z(i))); });
    const auto node_above = [&](double z) {
      return std::ranges::lower_bound(nodes, static_cast<float>(z)) - nodes.begin();
    };
    ArrayXf scores(count);
    ArrayXf terms(count);
    ArrayXf density(count);
    for (std::int64_t point = 0; point < inputs[0].size(0); ++point) {
      const auto rate = Eigen::ArrayXd::Map(row_of(inputs[2], point), count);
      const double top = rate.maxCoeff();
      const ArrayXf scaled = (rate / top).cast<float>();
      for (std::size_t p = 0; p < all->size(); ++p) {
        const KernelDensity::Patch& patch = (*all)[p];
        density = scaled * ArrayXf::Map(&patch.hosts->values[patch.row * grid.nodes], count);
        const double bandwidth = row_of(inputs[1], point)[p];
        const double unit = top / (bandwidth * std::sqrt(2 * std::numbers::pi));
        for (std::size_t bin = patch.first_bin; bin < patch.end_bin; ++bin) {
          const double z = row_of(inputs[0], point)[bin];
          const Index first = node_above(z - kReach * bandwidth);
          const Index size = std::max<Index>(node_above(z + kReach * bandwidth) - first, 0);
          Eigen::Map<ArrayXf> score(scores.data(), size);
          Eigen::Map<ArrayXf> term(terms.data(), size);
          score = (nodes.segment(first, size) - static_cast<float>(z)) *
                  static_cast<float>(1 / bandwidth);
          term = (-0.5F * score.square()).exp() * density.segment(first, size);
          action(Window{point, p, bin, first, bandwidth, score, term, unit});
        }
      }
    }
  }
};

struct Integrals : torch::autograd::Function<Integrals> {
  static Tensor forward(AutogradContext* context, at::TensorList tables,
                        const c10::intrusive_ptr<Patches>& patches) {
    const Tensor integrals = at::empty_like(tables[0]);
    Replay::call(
        [patches](at::TensorList inputs, at::TensorList outputs) {
          patches->for_each_window(inputs, [&](const Patches::Window& at) {
            row_of(outputs[0], at.point)[at.bin] = at.term.sum() * at.unit;
          });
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
          for (const Tensor& output : outputs)
            std::fill_n(output.data_ptr<double>(), output.numel(), 0);
          patches->for_each_window(inputs, [&](const Patches::Window& at) {
            const double seed = row_of(inputs[3], at.point)[at.bin] * at.unit;
            row_of(outputs[0], at.point)[at.bin] = seed * (at.term * at.score).sum() / at.bandwidth;
            row_of(outputs[1], at.point)[at.patch] +=
                seed * (at.term * (at.score.square() - 1)).sum() / at.bandwidth;
            Eigen::ArrayXd::Map(row_of(outputs[2], at.point) + at.first, at.term.size()) +=
                seed * at.term.cast<double>();
          });
        },
        operands, gradients);
    // The kernel gave the gradient by the rate's logarithm.
    return {gradients[0], gradients[1], gradients[2] / operands[2].clamp_min(1e-250), Tensor()};
  }
};

}  // namespace

Tensor integrate_hosts(std::shared_ptr<const std::vector<KernelDensity::Patch>> patches,
                       const Tensor& redshift, const Tensor& bandwidth, const Tensor& rate) {
  const auto held = c10::make_intrusive<Patches>();
  held->all = std::move(patches);
  const variable_list tables{redshift.contiguous(), bandwidth.contiguous(), rate.contiguous()};
  return Integrals::apply(at::TensorList(tables), held);
}

}  // namespace ligeia
