#include "point_tables.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "ligeia/core/parallel.hpp"

namespace ligeia::fused {
namespace {

const Eigen::Matrix4d& cubic_through_nodes() {
  static const Eigen::Matrix4d matrix =
      Eigen::Matrix4d::NullaryExpr([](Eigen::Index power, Eigen::Index node) {
        return cubic_weight(static_cast<int>(power), static_cast<int>(node));
      });
  return matrix;
}

Cubic<float> fit_cubic(const double* nodes, double scale) {
  Cubic<float> cubic;
  Eigen::Vector4f::Map(cubic.data()) =
      (scale * (cubic_through_nodes() * Eigen::Vector4d::Map(nodes))).cast<float>();
  return cubic;
}

auto as_array(std::span<double> values) {
  return Eigen::ArrayXd::Map(values.data(), std::ssize(values));
}

bool is_moderate(std::span<double> values) { return as_array(values).abs().sum() < kModerate; }

}  // namespace

PointTables::PointTables(const Layout& layout, const WeightForm& form, at::TensorList tables,
                         std::int64_t point)
    : layout_(layout), form_(form), point_(point) {
  const TableList list(form);
  const std::span<double> log1p_z = row(tables[TableList::kLog1pZ]);
  const std::span<double> log_density = row(tables[TableList::kLogDensity]);
  const std::span<double> host_shift = row(tables[TableList::kHostShift]);
  finite_ = is_moderate(log1p_z) && is_moderate(log_density) && is_moderate(host_shift);
  input_.host_shift = static_cast<float>(host_shift[0]);
  input_.max_log1p_z = static_cast<float>(form.max_log1p_z);
  input_.cells.resize(log1p_z.size() - 3);
  for (std::size_t cell = 0; cell < input_.cells.size(); ++cell) {
    input_.cells[cell] = {.log1p_z = fit_cubic(&log1p_z[cell], 1),
                          .log_density = fit_cubic(&log_density[cell], kLog2E)};
  }
  for (std::size_t p = 0; p < form.powers.size(); ++p) {
    const std::span<double> exponent = row(tables[TableList::kExponents + p]);
    finite_ = finite_ && is_moderate(exponent);
    input_.powers.push_back({.column = layout.columns[form.powers[p]].data(),
                             .exponent = static_cast<float>(exponent[0] * kLog2E)});
  }
  for (std::size_t f = 0; f < form.factors.size(); ++f) {
    add_table(form.factors[f], tables[list.values + f], tables[list.grids + f]);
  }
  for (const auto& branches : form.sums) add_weight(branches);
}

std::span<double> PointTables::row(const at::Tensor& tensor) const {
  const std::int64_t size = tensor.numel() / tensor.size(0);
  return {tensor.data_ptr<double>() + point_ * size, static_cast<std::size_t>(size)};
}

void PointTables::add_table(const Factor& factor, const at::Tensor& values,
                            const at::Tensor& grid) {
  const auto column = [&](const std::optional<std::size_t>& index) {
    return index ? layout_.columns[*index].data() : nullptr;
  };
  Table& table = input_.tables.emplace_back();
  table.rows = column(factor.row_column);
  for (std::size_t a = 0; a < factor.axes.size(); ++a) {
    const AxisMap map = axis_map(&row(grid)[2 * a], factor.axes[a].shift);
    finite_ = finite_ && map.is_moderate();
    (a == 0 ? table.first : table.second) = TableAxis{
        .column = column(factor.axes[a].column),
        .map = map,
        .nodes = static_cast<std::size_t>(values.size(-1 - static_cast<std::int64_t>(a)))};
  }

  const std::span<double> all = row(values);
  finite_ = finite_ && std::isfinite(as_array(all).sum());
  const double scale = table_scales_.emplace_back(std::max(as_array(all).maxCoeff(), kLeastScale));
  const std::size_t nodes = table.first.nodes;
  if (factor.exponential) {
    table.exponential = {static_cast<float>(std::log2(all[nodes - 1] / scale)),
                         static_cast<float>(std::log2(all[nodes - 1] / all[nodes - 2]))};
    finite_ = finite_ && std::isfinite(table.exponential->log2_last + table.exponential->log2_rise);
    return;
  }
  table.values.resize(all.size() / nodes * table.stride());
  for (std::size_t line = 0; line < all.size() / nodes; ++line) {
    float* inner = &table.values[line * table.stride() + kRim];
    Eigen::ArrayXf::Map(inner, static_cast<Eigen::Index>(nodes)) =
        (as_array(all.subspan(line * nodes, nodes)) * (1 / scale)).cast<float>();
    std::fill_n(inner - kRim, kRim, inner[0]);
    std::fill_n(inner + nodes, kRim, inner[nodes - 1]);
  }
}

void PointTables::add_weight(const std::vector<Branch>& branches) {
  std::vector<double> log2_scales;
  for (const Branch& branch : branches) {
    double& scale = log2_scales.emplace_back();
    for (const std::size_t factor : branch) scale += std::log2(table_scales_[factor]);
  }
  const double top = log2_weight_scales_.emplace_back(std::ranges::max(log2_scales));
  Weight& weight = weights_.emplace_back();
  for (std::size_t b = 0; b < branches.size(); ++b) {
    weight.push_back({branches[b], static_cast<float>(std::exp2(log2_scales[b] - top))});
  }
}

float PointTables::log2_scale(const Group& group) const {
  float top = kWeightless;
  for (const CellBound& cell : group.cells) {
    const auto& [log1p_z, density] = input_.cells[cell.index];
    if (log1p_z[0] > input_.max_log1p_z) break;
    top = std::max(top, log2_bound(cell, density.data()));
  }
  for (std::size_t p = 0; p < form_.powers.size(); ++p) {
    top += log2_bound(group.columns[form_.powers[p]], input_.powers[p].exponent);
  }
  return kLog2Headroom - top;
}

void PointTables::sum(at::TensorList sums, int threads) const {
  if (!finite_) {
    for (const at::Tensor& result : sums) std::ranges::fill(row(result), std::nan(""));
    return;
  }
  const std::size_t groups = layout_.groups.size();
  const std::size_t count = weights_.size();
  std::vector<float> scales;
  scales.reserve(groups);
  for (const Group& group : layout_.groups) scales.push_back(log2_scale(group));

  std::vector<Moments> moments(layout_.chunks.size() * count);
  parallel_for(layout_.shard_count(), threads, [&](std::size_t index) {
    const std::span<const Chunk> chunks = layout_.shard(index);
    sum_weights(layout_, chunks, input_, weights_, scales,
                std::span(moments).subspan((chunks.data() - layout_.chunks.data()) * count));
  });

  for (std::size_t w = 0; w < count; ++w) {
    const std::span<double> result = row(sums[w]);
    for (std::size_t g = 0, chunk = 0; g < groups; ++g) {
      Moments total;
      for (; chunk < layout_.chunks.size() && layout_.chunks[chunk].group == g; ++chunk) {
        total.sum += moments[chunk * count + w].sum;
        total.sum_of_squares += moments[chunk * count + w].sum_of_squares;
      }
      const double log2_unit = layout_.groups[g].log2_offset + log2_weight_scales_[w] - scales[g];
      result[g] = total.log_sum(log2_unit);
      result[groups + g] = total.concentration();
    }
  }
}

void PointTables::pull_back(std::size_t which, const at::Tensor& sums, const at::Tensor& adjoint,
                            at::TensorList gradients, int threads) const {
  for (const at::Tensor& gradient : gradients) std::ranges::fill(row(gradient), 0);
  if (!finite_) return;

  const std::size_t groups = layout_.groups.size();
  const std::span<double> values = row(sums);
  const std::span<double> adjoints = row(adjoint);
  std::vector<GroupSeed> seeds(groups);
  for (std::size_t g = 0; g < groups; ++g) {
    if (!std::isfinite(values[g])) continue;
    const auto [constant, linear] =
        weight_adjoint(values[groups + g], adjoints[g], adjoints[groups + g]);
    const double log2_unit = layout_.groups[g].log2_offset + log2_weight_scales_[which];
    seeds[g] = {.log2_scale = static_cast<float>(log2_unit - values[g] * kLog2E),
                .constant = static_cast<float>(constant),
                .linear = static_cast<float>(linear)};
  }
  std::vector<Adjoints> shards(layout_.shard_count());
  parallel_for(shards.size(), threads, [&](std::size_t index) {
    shards[index] = fused::pull_back(layout_, layout_.shard(index), input_, weights_[which], seeds);
  });

  for (const auto& [index, part] :
       {std::pair(TableList::kLog1pZ, &CellCubics<double>::log1p_z),
        std::pair(TableList::kLogDensity, &CellCubics<double>::log_density)}) {
    const std::span<double> gradient = row(gradients[index]);
    for (std::size_t cell = 0; cell < input_.cells.size(); ++cell) {
      Eigen::Vector4d total = Eigen::Vector4d::Zero();
      for (const Adjoints& shard : shards) {
        total += Eigen::Vector4d::Map((shard.cells[cell].*part).data());
      }
      Eigen::Vector4d::Map(&gradient[cell]) += cubic_through_nodes().transpose() * total;
    }
  }
  for (const Adjoints& shard : shards) row(gradients[TableList::kHostShift])[0] += shard.host_shift;
  for (std::size_t p = 0; p < form_.powers.size(); ++p) {
    double& gradient = row(gradients[TableList::kExponents + p])[0];
    for (const Adjoints& shard : shards) gradient += shard.exponents[p];
  }
  for (std::size_t t = 0; t < input_.tables.size(); ++t) {
    write_table_gradient(t, shards, row(gradients[TableList(form_).values + t]));
  }
}

void PointTables::write_table_gradient(std::size_t table, const std::vector<Adjoints>& shards,
                                       std::span<double> gradient) const {
  const Eigen::Index size = std::ssize(shards[0].tables[table]);
  if (size == 0) return;
  Eigen::ArrayXf pairs = Eigen::ArrayXf::Zero(size);
  for (const Adjoints& shard : shards) {
    pairs += Eigen::ArrayXf::Map(shard.tables[table].data(), size);
  }
  const std::size_t nodes = input_.tables[table].first.nodes;
  const std::size_t stride = input_.tables[table].stride();
  const double unit = 1 / table_scales_[table];
  if (const auto& exponential = input_.tables[table].exponential) {
    const double last = std::exp2(static_cast<double>(exponential->log2_last));
    const double growth = std::exp2(static_cast<double>(exponential->log2_rise));
    gradient[nodes - 1] = (static_cast<double>(pairs[0]) + pairs[1]) * unit / last;
    gradient[nodes - 2] = -pairs[1] * growth * unit / last;
    return;
  }
  const float* pair = pairs.data();
  for (std::size_t start = 0; start < gradient.size(); start += nodes) {
    double previous_rise = 0;
    for (std::size_t i = 0; i < stride; ++i, pair += 2) {
      const std::size_t node = std::clamp(i, kRim, kRim + nodes - 1) - kRim;
      gradient[start + node] += (previous_rise + pair[0] - pair[1]) * unit;
      previous_rise = pair[1];
    }
  }
}

}  // namespace ligeia::fused
