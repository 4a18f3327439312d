#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "ligeia/samplers/sampler.hpp"

namespace ligeia {

struct RankedRun {
  std::filesystem::path folder;
  Evidence evidence;
  /// log10 of the Bayes factor over the run with the highest Z: from Z, and from Z / F.
  Measured log10_bayes;
  Measured log10_bayes_stable;
  nlohmann::json stability;  ///< Its rule, as resolved.
};

/// Finished runs by their evidence, the highest first. Throws InputError for runs on different
/// data, and for one that has not converged.
std::vector<RankedRun> compare_runs(const std::vector<std::filesystem::path>& folders);

std::string format_comparison(const std::vector<RankedRun>& runs);

}  // namespace ligeia
