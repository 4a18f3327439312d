#pragma once

#include <Eigen/Core>
#include <vector>

namespace ligeia {

inline std::vector<double> to_list(const Eigen::ArrayXd& values) {
  return {values.begin(), values.end()};
}

}  // namespace ligeia
