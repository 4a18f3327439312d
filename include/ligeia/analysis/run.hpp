#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "ligeia/analysis/config.hpp"
#include "ligeia/analysis/progress.hpp"

namespace ligeia {

struct RunOptions {
  /// Takes the place of the config's. With neither, one is drawn and recorded.
  std::optional<std::uint64_t> seed;
  int threads = 1;
  /// Allows replacing a finished run, or a checkpoint that cannot be resumed.
  bool overwrite = false;
  double checkpoint_seconds = 30;
  std::function<void(const Progress&)> on_progress;
  /// Polled at every step. Once true, the run writes its checkpoint and returns.
  std::function<bool()> interrupted;
  /// The same, but polled between rounds, so that a run gets on however soon it is true.
  std::function<bool()> out_of_time;

  void tell(const Progress& progress) const {
    if (on_progress) on_progress(progress);
  }
};

struct RunResult {
  enum class Status : std::uint8_t { converged, not_converged, interrupted };
  Status status = Status::interrupted;
  nlohmann::ordered_json summary;  ///< As in summary.json.
  std::string report;              ///< A table and a histogram, for a terminal.
};

/// Samples the config's posterior into `folder`, resuming a checkpoint that is there. Throws
/// InputError before it has changed any earlier result.
RunResult run_analysis(const Config& config, const std::filesystem::path& folder,
                       const RunOptions& options);

}  // namespace ligeia
