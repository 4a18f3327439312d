#include "ligeia/models/parameters.hpp"

#include <ATen/ATen.h>

namespace ligeia {

Parameters::Parameters(const Tensor& points, const std::vector<std::string>& names,
                       const std::map<std::string, double>& fixed)
    : shape_{points.size(0), 1}, options_(points.options()) {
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
  return at::stack(at::broadcast_tensors(columns));
}

Tensor Parameters::constant(double value) const { return at::full(shape_, value, options_); }

Parameters Parameters::numbered(int number) const {
  const std::string ending = "_" + std::to_string(number);
  Parameters result = *this;
  for (const auto& [name, values] : columns_) {
    if (name.ends_with(ending))
      result.columns_[name.substr(0, name.size() - ending.size())] = values;
  }
  return result;
}

Parameters Parameters::transformed(
    const std::function<Tensor(const std::string&, const Tensor&)>& change) const {
  Parameters result = *this;
  result.shape_.insert(result.shape_.begin(), 1);
  for (auto& [name, values] : result.columns_) values = change(name, values);
  return result;
}

Parameters Parameters::flattened(std::int64_t count) const {
  Parameters result = *this;
  result.shape_ = {count * shape_[1], 1};
  for (auto& [name, values] : result.columns_)
    values = values.expand({count, -1, -1}).flatten(0, 1);
  return result;
}

}  // namespace ligeia
