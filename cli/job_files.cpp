#include "job_files.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/shell.hpp"
#include "data/files.hpp"
#include "exit_status.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;

/// A pause comes only between a sampler's rounds, and a run's results take time to write.
constexpr double kSpareMinutes = 30;
constexpr int kGigabytes = 4;

fs::path write_script(const fs::path& file, const std::string& body) {
  replace_file(file, "#!/bin/bash\n" + body);
  fs::permissions(file, fs::perms::owner_exec, fs::perm_options::add);
  return file;
}

/// job.sh takes the sweep's further arguments.
fs::path write_common(const Jobs& jobs, const fs::path& folder, const std::string& submission) {
  write_script(folder / "job.sh",
               fmt::format("cd {} || exit\nexec {} --threads {} --time-limit {} \"$@\"\n",
                           shell_line({fs::current_path()}), shell_line(jobs.command), jobs.threads,
                           jobs.minutes));
  return write_script(folder / "submit.sh", "set -e\ncd \"$(dirname \"$0\")\"\n" + submission);
}

}  // namespace

fs::path write_slurm_jobs(const Jobs& jobs, const fs::path& folder) {
  const OutputFolder lock(folder);
  const std::string resources = fmt::format(
      "#SBATCH --job-name=ligeia\n#SBATCH --cpus-per-task={}\n#SBATCH --mem={}G\n"
      "#SBATCH --time={}\n#SBATCH --open-mode=append\n{}",
      jobs.threads, kGigabytes, std::ceil(jobs.minutes + kSpareMinutes),
      jobs.gpu ? "#SBATCH --gpus=1\n" : "");
  write_script(folder / "runs.sbatch",
               fmt::format(R"({}#SBATCH --array=0-{}
#SBATCH --output=run-%a.log
#SBATCH --requeue
runs=({})
./job.sh --only "${{runs[SLURM_ARRAY_TASK_ID]}}"
status=$?
if ((status == {})); then scontrol requeue "${{SLURM_ARRAY_JOB_ID}}_$SLURM_ARRAY_TASK_ID"; fi
exit $status
)",
                           resources, jobs.runs.size() - 1, shell_line(jobs.runs), +kPaused));
  write_script(folder / "table.sbatch",
               resources + "#SBATCH --output=table.log\nexec ./job.sh --table\n");
  return write_common(jobs, folder, R"(runs=$(sbatch --parsable "$@" runs.sbatch)
sbatch --dependency="afterany:${runs%%;*}" "$@" table.sbatch
)");
}

fs::path write_condor_jobs(const Jobs& jobs, const fs::path& folder) {
  const OutputFolder lock(folder);
  replace_file(folder / "job.sub", fmt::format(R"(executable = job.sh
arguments = $(words)
output = $(name).out
error = $(name).err
request_cpus = {}
request_memory = {}GB
{}should_transfer_files = NO
# A paused job goes back to the queue.
on_exit_remove = ExitBySignal || ExitCode != {}
queue
)",
                                               jobs.threads, kGigabytes,
                                               jobs.gpu ? "request_gpus = 1\n" : "", +kPaused));
  std::string dag;
  for (std::size_t i = 0; i < jobs.runs.size(); ++i) {
    dag += fmt::format(
        "JOB run{0} job.sub\nVARS run{0} name=\"run-{0}\" words=\"--only {1}\"\n"
        "RETRY run{0} 2 UNLESS-EXIT {2}\n",
        i, jobs.runs[i], +kNotConverged);
  }
  replace_file(folder / "sweep.dag",
               dag + "FINAL table job.sub\nVARS table name=\"table\" words=\"--table\"\n");
  return write_common(jobs, folder, "condor_submit_dag -force \"$@\" sweep.dag\n");
}

}  // namespace ligeia
