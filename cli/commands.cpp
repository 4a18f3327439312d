#include "commands.hpp"

#include <fmt/format.h>

#include <csignal>
#include <cstdio>

#include "job_files.hpp"
#include "ligeia/analysis/check.hpp"
#include "ligeia/analysis/combine.hpp"
#include "ligeia/analysis/compare.hpp"
#include "ligeia/analysis/evaluate.hpp"
#include "ligeia/analysis/export.hpp"
#include "ligeia/analysis/fit.hpp"
#include "ligeia/analysis/galaxies.hpp"
#include "ligeia/analysis/reuse.hpp"
#include "ligeia/analysis/scan.hpp"
#include "ligeia/analysis/sweep.hpp"
#include "ligeia/core/error.hpp"
#include "ligeia/core/stopwatch.hpp"
#include "ligeia/simulate/simulate.hpp"
#include "progress_display.hpp"

namespace ligeia::commands {
namespace {

using Status = RunResult::Status;

constexpr double kJobMinutes = 180;
constexpr const char* kResumable = "Stopped at a checkpoint. The same command resumes the run.";
constexpr const char* kUnwritten = "Stopped. Nothing was written.";

volatile std::sig_atomic_t received_signal = 0;

ConfigSource source_of(const Arguments& arguments, const std::filesystem::path& file) {
  ConfigSource source(file, arguments.python.components);
  source.settings = arguments.settings;
  return source;
}

ConfigSource source_of(const Arguments& arguments) {
  return source_of(arguments, arguments.source);
}

std::shared_ptr<Gpu> gpu_of(const Arguments& arguments, int index = 0) {
  if (arguments.device != "cuda") return nullptr;
  return in_context("--device cuda", [&] { return open_gpu(index); });
}

Config config_of(const Arguments& arguments) {
  return read_config(source_of(arguments), gpu_of(arguments));
}

/// Returns `action(config, arguments)`. Under an MPI launcher rank 0 does that, and the rest help.
template <class Action>
int on_ranks(Arguments arguments, const Action& action) {
  // A config with users' own components starts the program afresh, which must come before MPI.
  Config config = read_config(source_of(arguments));
  const std::shared_ptr<Ranks> ranks = open_ranks();
  const Ranks::Place place = ranks ? ranks->place() : Ranks::Place();
  if (const auto gpu = gpu_of(arguments, place.on_machine))
    config = read_config(source_of(arguments), gpu);
  config.ranks = ranks;
  config.sharded = arguments.shard;
  if (!arguments.threads_given)
    arguments.threads = std::max(1, arguments.threads / place.sharing_cores);
  if (place.rank == 0) return action(config, arguments);
  // The leader gets these too, and needs the others until it has written its checkpoint.
  for (const int signal : {SIGTERM, SIGINT}) std::signal(signal, SIG_IGN);
  follow_leader(config, arguments.threads);
  return kDone;
}

/// Returns `action(options)`, which shows its progress and may be stopped by a signal.
template <class Action>
auto watched(const Arguments& arguments, const Action& action) {
  for (const int signal : {SIGTERM, SIGINT}) {
    std::signal(signal, [](int number) { received_signal = number; });
  }
  ProgressDisplay display;
  const Stopwatch stopwatch;
  return action(RunOptions{
      .seed = arguments.seed,
      .threads = arguments.threads,
      .overwrite = arguments.overwrite,
      .on_progress = [&](const Progress& progress) { display.show(progress); },
      .interrupted = [] { return received_signal != 0; },
      .out_of_time =
          [&] { return stopwatch.seconds() > 60 * arguments.minutes.value_or(HUGE_VAL); }});
}

int conclude(const RunResult& result, const std::string& folder, const char* when_stopped) {
  if (result.status == Status::interrupted) {
    fmt::print(stderr, "{}\n", when_stopped);
    return received_signal == 0 ? kPaused : kSignalled + received_signal;
  }
  fmt::print("\n{}Results are in {}\n", result.report, folder);
  return result.status == Status::converged ? kDone : kNotConverged;
}

int write_jobs(const Arguments& arguments) {
  const char* program = std::getenv("LIGEIA");  // NOLINT(concurrency-mt-unsafe)
  Jobs jobs{.command = {program != nullptr ? program : "ligeia", "sweep",
                        std::filesystem::absolute(arguments.source), "-o",
                        std::filesystem::absolute(arguments.output), "--device", arguments.device},
            .runs = sweep_names(source_of(arguments)),
            .minutes = arguments.minutes.value_or(kJobMinutes),
            .threads = arguments.threads,
            .gpu = arguments.device == "cuda"};
  std::vector<std::string>& words = jobs.command;
  for (const std::string& setting : arguments.settings)
    words.insert(words.end(), {"--set", setting});
  if (arguments.seed) words.insert(words.end(), {"--seed", std::to_string(*arguments.seed)});
  if (arguments.overwrite) words.emplace_back("--overwrite");
  const auto write = arguments.scheduler == "slurm" ? write_slurm_jobs : write_condor_jobs;
  fmt::print("Wrote {} jobs. Submit them with {}\n", jobs.runs.size(),
             write(jobs, std::filesystem::path(arguments.output) / "jobs").string());
  return kDone;
}

}  // namespace

int run(const Arguments& arguments) {
  return on_ranks(arguments, [](const Config& config, const Arguments& arguments) {
    const auto action = [&](const RunOptions& options) {
      return run_analysis(config, arguments.output, options);
    };
    return conclude(watched(arguments, action), arguments.output, kResumable);
  });
}

int fit(const Arguments& arguments) {
  return on_ranks(arguments, [](const Config& config, const Arguments& arguments) {
    const FitOptions fit{
        arguments.maximise_posterior ? Objective::posterior : Objective::likelihood,
        arguments.starts, arguments.profiled};
    const auto action = [&](const RunOptions& options) {
      return fit_analysis(config, arguments.output, fit, options);
    };
    return conclude(watched(arguments, action), arguments.output, kUnwritten);
  });
}

int scan(const Arguments& arguments) {
  return on_ranks(arguments, [](const Config& config, const Arguments& arguments) -> int {
    const ScanOptions options{arguments.varied, arguments.at, arguments.threads};
    fmt::print("{}", scan(config, options).to_csv());
    return kDone;
  });
}

int sweep(const Arguments& arguments) {
  if (!arguments.scheduler.empty()) return write_jobs(arguments);
  const SweepResult result = watched(arguments, [&](const RunOptions& options) {
    return run_sweep(
        source_of(arguments), arguments.output,
        {arguments.only, arguments.table_only, arguments.table_only ? nullptr : gpu_of(arguments)},
        options);
  });
  const int status =
      conclude({.status = result.status, .report = result.table}, arguments.output, kResumable);
  for (const std::string& failure : result.failures) fmt::print(stderr, "ligeia: {}\n", failure);
  return result.failures.empty() ? status : kBadInput;
}

int compare(const Arguments& arguments) {
  fmt::print("{}", format_comparison(compare_runs(arguments.folders)));
  return kDone;
}

int merge(const Arguments& arguments) {
  std::vector<ConfigSource> runs;
  runs.reserve(arguments.folders.size());
  for (const auto& folder : arguments.folders) runs.push_back(source_of(arguments, folder));
  const auto action = [&](const RunOptions& options) {
    return merge(runs, arguments.output, options, gpu_of(arguments));
  };
  return conclude(watched(arguments, action), arguments.output, kUnwritten);
}

int reweight(const Arguments& arguments) {
  const auto action = [&](const RunOptions& options) {
    return reweight(source_of(arguments), arguments.output, options, gpu_of(arguments));
  };
  return conclude(watched(arguments, action), arguments.output, kUnwritten);
}

int check(const Arguments& arguments) {
  const auto action = [&](const RunOptions& options) {
    return check_run(source_of(arguments), arguments.parameter, options, gpu_of(arguments));
  };
  return conclude(watched(arguments, action), arguments.source, kUnwritten);
}

int combine(const Arguments& arguments) {
  return conclude(
      ligeia::combine(arguments.source, {arguments.outside, arguments.density, arguments.prior},
                      arguments.output, arguments.overwrite),
      arguments.output, kUnwritten);
}

int report(const Arguments& arguments) {
  fmt::print("{}", arguments.python.report(arguments.folders, arguments.output, arguments.labels,
                                           arguments.overwrite));
  return kDone;
}

int export_file(const Arguments& arguments) {
  const std::map<std::string, ExportFormat> formats{{"bilby", ExportFormat::bilby},
                                                    {"popsummary", ExportFormat::popsummary},
                                                    {"csv", ExportFormat::csv}};
  export_run(arguments.source, formats.at(arguments.format), arguments.output, arguments.overwrite);
  fmt::print("Wrote {}\n", arguments.output);
  return kDone;
}

int evaluate(const Arguments& arguments) {
  const Config config = config_of(arguments);
  const Eigen::MatrixXd points = read_points(arguments.points, config);
  fmt::print("{}\n", evaluate_points(config, points, arguments.direct, arguments.threads).dump(2));
  return kDone;
}

int bench(const Arguments& arguments) {
  const Config config = config_of(arguments);
  const Eigen::MatrixXd points = read_points(arguments.points, config);
  fmt::print("{}\n", time_points(config, points, arguments.threads).dump());
  return kDone;
}

int simulate(const Arguments& arguments) {
  simulate_files(source_of(arguments), arguments.output, arguments.seed, arguments.threads,
                 arguments.overwrite);
  fmt::print("Wrote the mock to {}\n", arguments.output);
  return kDone;
}

int galaxies(const Arguments& arguments) {
  const std::string report = process_galaxies(source_of(arguments), arguments.output,
                                              {.seed = arguments.seed,
                                               .threads = arguments.threads,
                                               .overwrite = arguments.overwrite,
                                               .on_progress = [](const Progress& progress) {
                                                 fmt::print(stderr, "{}\n", progress.status);
                                               }});
  fmt::print("\n{}Results are in {}\n", report, arguments.output);
  return kDone;
}

int inspect(const Arguments& arguments) {
  fmt::print("{}", inspect_file(arguments.source));
  return kDone;
}

int prepare(const Arguments& arguments) {
  const LoadedData data =
      prepare_data(read_data_config(source_of(arguments)), arguments.output, arguments.overwrite);
  fmt::print("{}\nWrote {} events and {} injections to {}\n", data.describe(),
             data.catalog->names().size(), data.catalog->injections.size(), arguments.output);
  return kDone;
}

}  // namespace ligeia::commands
