#include "direct.hpp"

#include <ATen/ATen.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/custom_function.h>

#include <algorithm>
#include <limits>

#include "ligeia/core/parallel.hpp"

namespace ligeia {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

constexpr std::int64_t kPieceSize = 16384;

/// The weights of all samples, group after group, in pieces that can be computed on their own.
struct Pieces : torch::CustomClassHolder {
  Population population;
  std::shared_ptr<const Catalog> catalog;
  std::vector<const MergerSamples*> groups;
  std::vector<std::int64_t> starts{0};
  int threads = 1;

  [[nodiscard]] std::size_t count() const { return (starts.back() + kPieceSize - 1) / kPieceSize; }

  [[nodiscard]] Tensor weights(const Tensor& points, std::size_t piece) const {
    const std::int64_t first = static_cast<std::int64_t>(piece) * kPieceSize;
    const std::int64_t end = std::min(first + kPieceSize, starts.back());
    const Tensor columns = at::empty({4, end - first}, at::kDouble);
    auto column = columns.accessor<double, 2>();
    auto g = std::ranges::upper_bound(starts, first) - starts.begin() - 1;
    for (std::int64_t i = first; i < end; ++i) {
      if (i == starts[g + 1]) ++g;
      column[0][i - first] = groups[g]->mass_1[i - starts[g]];
      column[1][i - first] = groups[g]->mass_2[i - starts[g]];
      column[2][i - first] = groups[g]->distance[i - starts[g]];
      column[3][i - first] = groups[g]->prior[i - starts[g]];
    }
    return population.model.detector_density(population.at(points), columns[0], columns[1],
                                             columns[2]) /
           columns[3];
  }
};

/// Recomputes each piece in the backward pass, whose graph would otherwise take kilobytes a sample.
struct WeightsFunction : torch::autograd::Function<WeightsFunction> {
  static Tensor forward(AutogradContext* context, const Tensor& points,
                        const c10::intrusive_ptr<Pieces>& pieces) {
    context->save_for_backward({points});
    context->saved_data["pieces"] = c10::IValue::make_capsule(pieces);
    const Tensor plain = points.detach();
    variable_list weights(pieces->count());
    parallel_for(weights.size(), pieces->threads,
                 [&](std::size_t piece) { weights[piece] = pieces->weights(plain, piece); });
    return at::cat(weights, -1);
  }

  static variable_list backward(AutogradContext* context, const variable_list& adjoints) {
    const auto pieces =
        c10::static_intrusive_pointer_cast<Pieces>(context->saved_data["pieces"].toCapsule());
    const Tensor saved = context->get_saved_variables()[0];
    variable_list parts = adjoints[0].split(kPieceSize, -1);
    parallel_for(parts.size(), pieces->threads, [&](std::size_t piece) {
      const at::AutoGradMode with_gradients(true);
      const Tensor points = saved.detach().requires_grad_();
      parts[piece] =
          torch::autograd::grad({pieces->weights(points, piece)}, {points}, {parts[piece]})[0];
    });
    return {at::stack(parts).sum(0), Tensor()};
  }
};

}  // namespace

WeightSums direct_sums(const Population& population, const std::shared_ptr<const Catalog>& catalog,
                       const Tensor& points, int threads) {
  const auto pieces = c10::make_intrusive<Pieces>();
  pieces->population = population;
  pieces->catalog = catalog;
  pieces->groups = catalog->groups();
  pieces->threads = threads;
  std::vector<std::int64_t> sizes;
  for (const MergerSamples* group : pieces->groups) {
    sizes.push_back(static_cast<std::int64_t>(group->size()));
    pieces->starts.push_back(pieces->starts.back() + sizes.back());
  }

  variable_list log_sums;
  variable_list concentrations;
  for (const Tensor& weights : WeightsFunction::apply(points, pieces).split_with_sizes(sizes, -1)) {
    // Much below this, the adjoint of a weight would overflow.
    constexpr double kLeastWeight = 1e-200;
    const Tensor top = weights.detach().amax(-1, true);
    const Tensor empty = top < kLeastWeight;
    const Tensor unit = top.masked_fill(empty, 1);
    const Tensor scaled = (weights / unit).masked_fill(empty, 1);
    const Tensor sum = scaled.sum(-1, true);
    log_sums.push_back(
        (sum.log() + unit.log()).masked_fill(empty, -std::numeric_limits<double>::infinity()));
    concentrations.push_back((scaled.square().sum(-1, true) / sum.square()).masked_fill(empty, 1));
  }
  return {.log_sum = at::cat(log_sums, -1), .concentration = at::cat(concentrations, -1)};
}

}  // namespace ligeia
