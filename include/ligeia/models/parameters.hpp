#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <limits>
#include <map>
#include <string>
#include <vector>

namespace ligeia {

using Tensor = at::Tensor;

/// The values at which a parameter has a meaning, ends included.
struct Domain {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};
inline constexpr Domain kNonNegative{.low = 0};
inline constexpr Domain kFraction{.low = 0, .high = 1};

struct ParameterInfo {
  std::string name;
  std::string latex;
  Domain domain;
  std::string unit;
  bool unit_normal = false;  ///< Whether that is its prior if a config gives none.
};

/// A batch of B parameter points, looked up by name.
class Parameters {
 public:
  /// `points` is float64 [B, D], with one column for each of `names`.
  Parameters(const Tensor& points, const std::vector<std::string>& names,
             const std::map<std::string, double>& fixed = {});

  /// One parameter, [B, 1]: it broadcasts against n evaluation points to [B, n].
  const Tensor& operator[](const std::string& name) const { return columns_.at(name); }

  /// K parameters, [K, B, 1]: K components of one shape then cost one set of operations.
  [[nodiscard]] Tensor stack(const std::vector<std::string>& names) const;

  /// `value` for every point, [B, 1].
  [[nodiscard]] Tensor constant(double value) const;

  /// These, and also those that end in "_number" without that ending.
  [[nodiscard]] Parameters numbered(int number) const;

  /// With `change(name, values)` for each, which adds a leading dimension.
  [[nodiscard]] Parameters transformed(
      const std::function<Tensor(const std::string&, const Tensor&)>& change) const;
  /// With that dimension, of `count`, merged into a batch of count * B.
  [[nodiscard]] Parameters flattened(std::int64_t count) const;

 private:
  std::vector<std::int64_t> shape_;  ///< Of a parameter that has no dimension of its own.
  at::TensorOptions options_;
  std::map<std::string, Tensor> columns_;
};

}  // namespace ligeia
