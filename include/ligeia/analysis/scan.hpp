#pragma once

#include "ligeia/analysis/config.hpp"

namespace ligeia {

struct ScanOptions {
  /// One or two of "NAME", for its prior's range, or "NAME=LOW:HIGH", or "NAME=LOW:HIGH:COUNT".
  /// Empty for the config's free parameters.
  std::vector<std::string> varied;
  /// The other free parameters: a JSON file of one point, or the folder of a fit or a run, for its
  /// best fit or its medians.
  std::optional<std::filesystem::path> at;
  int threads = 1;
};

/// ln L on a grid, in the order of nested loops over the varied parameters.
struct Scan {
  std::vector<std::string> names;
  Eigen::MatrixXd nodes;  ///< [n, names.size()].
  /// Before any stability rule. They are minus infinity and NaN where L or the prior is zero.
  Eigen::VectorXd log_likelihood;
  Eigen::VectorXd variance;
  Eigen::ArrayX<bool> stable;  ///< Whether ln L is finite and no cut applies.

  [[nodiscard]] std::string to_csv() const;
};

/// Throws InputError.
Scan scan(const Config& config, const ScanOptions& options);

}  // namespace ligeia
