#pragma once

#include "result_folder.hpp"

namespace ligeia {

/// A run as its folder holds it.
struct FinishedRun {
  /// Throws InputError for a fit or a combination.
  explicit FinishedRun(const std::filesystem::path& folder);

  /// The config that `source` gives, with its data loaded and on the grids that the run ended on.
  /// Throws InputError unless it is the run's own analysis.
  [[nodiscard]] Config reopen(const ConfigSource& source, const std::shared_ptr<Gpu>& gpu) const;
  /// Throws InputError if it has not.
  void require_converged() const;

  std::filesystem::path folder;
  nlohmann::ordered_json summary;
  Samples samples;
  std::uint64_t seed = 0;
  int refinement = 0;
  double seconds = 0;
  EvaluationCounts evaluations;
};

}  // namespace ligeia
