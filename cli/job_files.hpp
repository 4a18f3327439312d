#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ligeia {

/// A sweep as one job for each run, and one for the table.
struct Jobs {
  std::vector<std::string> command;  ///< Of the whole sweep, for the working folder.
  std::vector<std::string> runs;
  double minutes = 0;  ///< After which a job pauses, and goes back to the queue.
  int threads = 1;
  bool gpu = false;
};

/// Write a scheduler's files to `folder`. They return the script that submits the jobs.
std::filesystem::path write_slurm_jobs(const Jobs& jobs, const std::filesystem::path& folder);
std::filesystem::path write_condor_jobs(const Jobs& jobs, const std::filesystem::path& folder);

}  // namespace ligeia
