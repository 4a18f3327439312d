#pragma once

#include "ligeia/analysis/run.hpp"

namespace ligeia {

struct SweepOptions {
  /// The runs to take. If there are any, no table is written, so that jobs can work side by side.
  std::vector<std::string> only;
  bool table_only = false;
  std::shared_ptr<Gpu> gpu;
};

struct SweepResult {
  /// Converged only if every run that was taken is.
  RunResult::Status status = RunResult::Status::converged;
  std::vector<std::string> failures;  ///< A message for each run that could not be made.
  std::string table;                  ///< For a terminal.
};

/// The names of a sweep's runs, whose configs it checks. Throws InputError.
std::vector<std::string> sweep_names(const ConfigSource& source);

/// Makes each run that `folder` lacks, as docs/sweeps.md describes, and writes table.txt, table.csv
/// and table.tex. With `run.overwrite`, it repeats those whose config has changed. Throws
/// InputError if any config is faulty, before it runs one.
SweepResult run_sweep(const ConfigSource& source, const std::filesystem::path& folder,
                      const SweepOptions& sweep, const RunOptions& run);

}  // namespace ligeia
