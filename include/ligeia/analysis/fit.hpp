#pragma once

#include "ligeia/analysis/run.hpp"
#include "ligeia/samplers/optimiser.hpp"

namespace ligeia {

struct FitOptions {
  Objective objective = Objective::likelihood;
  int starts = 32;
  /// The parameters to find profile intervals of.
  std::vector<std::string> profiled;
};

/// Finds the config's best fit within its stability rule, and writes it to `folder`. A fit takes
/// seconds, and keeps no checkpoint. Throws InputError before it has changed any earlier result.
RunResult fit_analysis(const Config& config, const std::filesystem::path& folder,
                       const FitOptions& fit, const RunOptions& options);

}  // namespace ligeia
