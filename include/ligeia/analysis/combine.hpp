#pragma once

#include <filesystem>
#include <string>

#include "ligeia/analysis/run.hpp"

namespace ligeia {

/// A posterior of H0 from other data than a run's.
struct OutsidePosterior {
  /// A run's folder, or an HDF5 or text table with a column H0.
  std::filesystem::path path;
  /// The column that holds a density on a grid of H0. Empty if the rows are samples.
  std::string density;
  /// Its prior on H0, which is divided out: "uniform" or "log_uniform". A run's own is known.
  std::string prior;
};

/// Weights the draws of the finished run in `run` by the outside likelihood of H0, and writes them
/// to `folder`. Throws InputError.
RunResult combine(const std::filesystem::path& run, const OutsidePosterior& outside,
                  const std::filesystem::path& folder, bool overwrite);

}  // namespace ligeia
