#include "ligeia/likelihood/fused_sum.hpp"

#include <ATen/ATen.h>
#include <torch/csrc/autograd/custom_function.h>

#include <algorithm>
#include <limits>

#include "gpu_sum.hpp"
#include "ligeia/core/parallel.hpp"
#include "ligeia/core/replay.hpp"
#include "point_tables.hpp"

namespace ligeia {
namespace {

using fused::PointTables;
using fused::TableList;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

/// What both passes know besides tensors.
struct Job : torch::CustomClassHolder {
  std::shared_ptr<const fused::Layout> layout;
  std::shared_ptr<gpu::GpuSamples> on_gpu;
  WeightForm form;

  int threads = 1;

  template <class Action>
  void for_each_point(at::TensorList tables, const Action& action) const {
    parallel_for(tables[0].size(0), threads, [&](std::size_t point) {
      const FlushDenormals flush;
      action(PointTables(*layout, form, tables, static_cast<std::int64_t>(point)));
    });
  }
};

struct SumFunction : torch::autograd::Function<SumFunction> {
  static variable_list forward(AutogradContext* context, at::TensorList tables,
                               const c10::intrusive_ptr<Job>& job) {
    variable_list sums(job->form.sums.size());
    for (at::Tensor& sum : sums) {
      sum = at::empty({tables[0].size(0), 2, std::ssize(job->layout->groups)}, at::kDouble);
    }
    Replay::call(
        [job](at::TensorList inputs, at::TensorList outputs) {
          job->for_each_point(inputs, [&](const auto& point) { point.sum(outputs, job->threads); });
        },
        tables, sums,
        [job](const gpu::Call& call) { return gpu::sum_stage(job->on_gpu, job->form, call); });
    variable_list saved = tables.vec();
    saved.insert(saved.end(), sums.begin(), sums.end());
    context->save_for_backward(saved);
    context->saved_data["job"] = c10::IValue::make_capsule(job);
    context->set_materialize_grads(false);
    return sums;
  }

  static variable_list backward(AutogradContext* context, const variable_list& adjoints) {
    const auto job =
        c10::static_intrusive_pointer_cast<Job>(context->saved_data["job"].toCapsule());
    const TableList list(job->form);
    const variable_list saved = context->get_saved_variables();
    variable_list totals(list.size + 1);
    for (std::size_t which = 0; which < adjoints.size(); ++which) {
      if (!adjoints[which].defined()) continue;
      variable_list operands = at::TensorList(saved).slice(0, list.size).vec();
      operands.insert(operands.end(), {saved[list.size + which], adjoints[which].contiguous()});
      variable_list gradients(list.grids);
      for (std::size_t i = 0; i < list.grids; ++i) gradients[i] = at::empty_like(saved[i]);
      Replay::call(
          [job, which, list](at::TensorList inputs, at::TensorList outputs) {
            job->for_each_point(inputs, [&](const PointTables& point) {
              point.pull_back(which, inputs[list.size], inputs.back(), outputs, job->threads);
            });
          },
          operands, gradients,
          [job, which](const gpu::Call& call) {
            return gpu::pull_back_stage(job->on_gpu, job->form, which, call);
          });
      for (std::size_t i = 0; i < list.grids; ++i) {
        totals[i] = totals[i].defined() ? totals[i] + gradients[i] : gradients[i];
      }
    }
    return totals;
  }
};

void check_column(const fused::Layout& layout, std::size_t column) {
  TORCH_CHECK(column < layout.columns.size() && !layout.columns[column].empty(),
              "FusedSum: no such column");
}

/// The kernel indexes memory by these, unchecked.
void check_factor(const fused::Layout& layout, const Factor& factor, const at::Tensor& values,
                  const at::Tensor& grid) {
  const std::int64_t axes = std::ssize(factor.axes);
  TORCH_CHECK((axes == 1 || axes == 2) && values.dim() == 1 + axes + (factor.row_column ? 1 : 0) &&
                  values.numel() > 0 && grid.dim() == 2 && grid.size(1) == 2 * axes,
              "FusedSum: a factor with ", axes, " axes cannot have values ", values.sizes(),
              " and grid ", grid.sizes());
  const std::int64_t lines = values.numel() / values.size(0) / values.size(-1);
  TORCH_CHECK(values.size(-1) < (1 << 22) && lines * (values.size(-1) + 2L * gpu::kRim) <
                                                 std::numeric_limits<std::int32_t>::max(),
              "FusedSum: a table of shape ", values.sizes(), " is too large");
  for (const Coordinate& axis : factor.axes) {
    if (axis.column) check_column(layout, *axis.column);
  }
  TORCH_CHECK(
      !factor.exponential || (values.dim() == 2 && values.size(1) > 1 && factor.axes[0].shift == 0),
      "FusedSum: an exponential factor has one unshifted axis");
  if (!factor.row_column) return;
  check_column(layout, *factor.row_column);
  for (const fused::Group& group : layout.groups) {
    const fused::Range rows = group.columns.at(*factor.row_column);
    TORCH_CHECK(rows.low >= 0 && rows.high < static_cast<float>(values.size(1)),
                "FusedSum: samples ask for rows ", rows.low, " to ", rows.high, " of ",
                values.size(1));
  }
}

void check(const fused::Layout& layout, const WeightForm& form, const WeightTables& tables) {
  TORCH_CHECK(tables.exponents.size() == form.powers.size() &&
                  tables.values.size() == form.factors.size() &&
                  tables.grids.size() == form.factors.size(),
              "FusedSum: the tables do not match the form");
  for (const at::Tensor& table : {tables.log1p_z, tables.log_density}) {
    TORCH_CHECK(table.dim() == 2 && table.size(1) == std::ssize(layout.log_distance_nodes),
                "FusedSum: u and ln R must be given at distances(), not as ", table.sizes());
  }
  for (const std::size_t column : form.powers) check_column(layout, column);
  for (std::size_t f = 0; f < form.factors.size(); ++f) {
    check_factor(layout, form.factors[f], tables.values[f], tables.grids[f]);
  }
  for (const auto& branches : form.sums) {
    TORCH_CHECK(!branches.empty(), "FusedSum: a sum needs a branch");
    for (Branch branch : branches) {
      std::ranges::sort(branch);
      TORCH_CHECK(!branch.empty() && branch.size() <= kMaxBranchFactors &&
                      branch.back() < form.factors.size() &&
                      std::ranges::adjacent_find(branch) == branch.end(),
                  "FusedSum: a branch takes 1 to ", kMaxBranchFactors, " distinct factors");
    }
  }
}

}  // namespace

FusedSum::FusedSum(std::size_t groups, const GroupSource& source, double distance_step, int threads,
                   const std::shared_ptr<Gpu>& gpu)
    : layout_(std::make_shared<fused::Layout>(groups, source, distance_step)),
      on_gpu_(gpu ? std::make_shared<gpu::GpuSamples>(gpu, layout_) : nullptr),
      distances_(at::tensor(layout_->log_distance_nodes, at::kDouble).exp()),
      threads_(threads) {}

std::vector<WeightSums> FusedSum::operator()(const WeightForm& form,
                                             const WeightTables& tables) const {
  check(*layout_, form, tables);
  variable_list list{
      tables.log1p_z, tables.log_density,
      tables.host_shift.defined() ? tables.host_shift : at::zeros({1, 1}, at::kDouble)};
  list.insert(list.end(), tables.exponents.begin(), tables.exponents.end());
  list.insert(list.end(), tables.values.begin(), tables.values.end());
  for (const at::Tensor& grid : tables.grids) list.push_back(grid.detach());
  std::int64_t batch = 1;
  for (const at::Tensor& table : list) batch = std::max(batch, table.size(0));
  for (at::Tensor& table : list) {
    TORCH_CHECK(table.scalar_type() == at::kDouble && table.is_cpu(),
                "FusedSum: tables must be float64 on the CPU");
    std::vector<std::int64_t> shape = table.sizes().vec();
    shape[0] = batch;
    table = table.expand(shape).contiguous();
  }

  const auto job = c10::make_intrusive<Job>();
  job->layout = layout_;
  job->on_gpu = on_gpu_;
  job->form = form;
  job->threads = threads_;
  std::vector<WeightSums> results;
  for (const at::Tensor& sums : SumFunction::apply(at::TensorList(list), job)) {
    results.push_back({.log_sum = sums.select(1, 0), .concentration = sums.select(1, 1)});
  }
  return results;
}

}  // namespace ligeia
