#include "ligeia/models/parameters.hpp"

#include <ATen/ATen.h>

namespace ligeia {

Parameters::Parameters(const Tensor& points, const std::vector<std::string>& names,
                       const std::map<std::string, double>& fixed)
    : points_(points) {
  TORCH_CHECK(points.dim() == 2 && points.size(1) == std::ssize(names) &&
                  points.scalar_type() == at::kDouble,
              "Parameters: points must be float64 [B, ", names.size(), "], not ", points.dtype(),
              " ", points.sizes());
  const std::vector<Tensor> columns = points.unsqueeze(-1).unbind(1);
  for (std::size_t i = 0; i < names.size(); ++i) columns_[names[i]] = columns[i];
  for (const auto& [name, value] : fixed) columns_[name] = constant(value);
}

Tensor Parameters::stack(const std::vector<std::string>& names) const {
  std::vector<Tensor> columns;
  columns.reserve(names.size());
  for (const auto& name : names) columns.push_back((*this)[name]);
  return at::stack(columns);
}

Tensor Parameters::constant(double value) const {
  return at::full({points_.size(0), 1}, value, points_.options());
}

}  // namespace ligeia
