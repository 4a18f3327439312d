#pragma once

#include <ATen/core/Tensor.h>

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

 private:
  Tensor points_;
  std::map<std::string, Tensor> columns_;
};

}  // namespace ligeia
