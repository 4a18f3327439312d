#pragma once

#include <ATen/ATen.h>

#include <Eigen/Core>
#include <vector>

#include "ligeia/models/parameters.hpp"

/// Between a posterior's draws and a model's tensors.
namespace ligeia {

inline std::vector<std::int64_t> evenly_spaced(Eigen::Index count, Eigen::Index most) {
  std::vector<std::int64_t> rows(std::min(count, most));
  for (Eigen::Index i = 0; i < std::ssize(rows); ++i) rows[i] = i * count / std::ssize(rows);
  return rows;
}

inline Tensor to_tensor(const Eigen::MatrixXd& rows) {
  const Eigen::MatrixXd columns = rows.transpose();
  return at::tensor(at::ArrayRef(columns.data(), columns.size()), at::kDouble)
      .view({rows.rows(), rows.cols()});
}

/// One point's row of values that are [..., B or 1, n].
inline Eigen::ArrayXd row_of(const Tensor& values, Eigen::Index point) {
  const Tensor rows = values.flatten(0, -2);
  return Eigen::ArrayXd::Map(
      rows[rows.size(0) > 1 ? point : 0].contiguous().const_data_ptr<double>(), rows.size(1));
}

}  // namespace ligeia
