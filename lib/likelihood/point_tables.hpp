#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

#include "kernel.hpp"
#include "table_list.hpp"

namespace ligeia::fused {

/// One point's float64 tables, scaled into float32 for the kernel, and the way back from its
/// results. All tensors are contiguous, with a leading dimension of B. Sums are [B, 2, groups]:
/// the logarithm of the sum, then the concentration.
class PointTables {
 public:
  PointTables(const Layout& layout, const WeightForm& form, at::TensorList tables,
              std::int64_t point);

  /// Fills this point's row of each of `sums`.
  void sum(at::TensorList sums, int threads) const;

  /// Fills this point's row of `gradients`, a TableList without the grids, given one of the
  /// form's sums and its adjoint.
  void pull_back(std::size_t which, const at::Tensor& sums, const at::Tensor& adjoint,
                 at::TensorList gradients, int threads) const;

 private:
  [[nodiscard]] std::span<double> row(const at::Tensor& tensor) const;
  void add_table(const Factor& factor, const at::Tensor& values, const at::Tensor& grid);
  void add_weight(const std::vector<Branch>& branches);
  [[nodiscard]] float log2_scale(const Group& group) const;
  void write_table_gradient(std::size_t table, const std::vector<Adjoints>& shards,
                            std::span<double> gradient) const;

  const Layout& layout_;
  const WeightForm& form_;
  std::int64_t point_;
  bool finite_ = true;
  KernelInput input_;
  std::vector<double> table_scales_;
  std::vector<Weight> weights_;
  std::vector<double> log2_weight_scales_;
};

}  // namespace ligeia::fused
