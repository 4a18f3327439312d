#pragma once

#include <cstdint>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "ligeia/samplers/problem.hpp"

namespace ligeia {

/// A comparison of the ln L that the sampler saw with the direct path's, at some of its draws.
struct Audit {
  int refinement = 0;
  std::vector<double> differences;
  double spread = 0;  ///< Their standard deviation.
};

/// All that a run needs in order to go on.
struct Checkpoint {
  /// The resolved config as JSON, with checksums in place of paths.
  std::string analysis;
  std::uint64_t seed = 0;
  int refinement = 0;
  int thinning = 1;
  double seconds = 0;
  std::vector<Audit> audits;
  EvaluationCounts evaluations;
  nlohmann::json sampler;  ///< From Sampler::save().
};

void write_checkpoint(const Checkpoint& checkpoint, const std::filesystem::path& file);

/// Throws InputError if the file is damaged or from a later version.
Checkpoint read_checkpoint(const std::filesystem::path& file);

}  // namespace ligeia
