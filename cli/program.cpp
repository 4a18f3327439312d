#include "program.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>

#include "ligeia/analysis/combine.hpp"
#include "ligeia/analysis/compare.hpp"
#include "ligeia/analysis/evaluate.hpp"
#include "ligeia/analysis/export.hpp"
#include "ligeia/analysis/fit.hpp"
#include "ligeia/analysis/galaxies.hpp"
#include "ligeia/analysis/run.hpp"
#include "ligeia/analysis/scan.hpp"
#include "ligeia/core/error.hpp"
#include "ligeia/core/parallel.hpp"
#include "ligeia/core/version.hpp"
#include "ligeia/simulate/simulate.hpp"
#include "progress_display.hpp"

namespace ligeia {
namespace {

constexpr int kSignalled = 128;

volatile std::sig_atomic_t received_signal = 0;

struct Arguments {
  Python python;
  std::string config;
  std::string source;  ///< The file to inspect, or the run to combine or export.
  OutsidePosterior outside;
  ExportFormat format = ExportFormat::csv;
  std::string folder;
  std::string points;
  std::string device = "cpu";
  std::optional<std::uint64_t> seed;
  int threads = available_threads();
  bool overwrite = false;
  bool direct = false;
  FitOptions fit;
  ScanOptions scan;
  std::vector<std::filesystem::path> folders;
  std::vector<std::string> labels;

  [[nodiscard]] ConfigSource config_source() const { return {config, python.components}; }
  [[nodiscard]] Config read() const {
    return read_config(config_source(),
                       device == "cuda" ? in_context("--device cuda", open_gpu) : nullptr);
  }
};

int show(const RunResult& result, const Arguments& arguments) {
  fmt::print("\n{}Results are in {}\n", result.report, arguments.folder);
  return result.status == RunResult::Status::converged ? kDone : kNotConverged;
}

/// Calls `action(config, options)` with progress on show, and reports its result.
template <class Action>
int analyse(const Arguments& arguments, const char* when_stopped, const Action& action) {
  const Config config = arguments.read();
  for (const int signal : {SIGTERM, SIGINT}) {
    std::signal(signal, [](int number) { received_signal = number; });
  }
  const RunResult result = [&] {
    ProgressDisplay display;
    return action(
        config, RunOptions{.seed = arguments.seed,
                           .threads = arguments.threads,
                           .overwrite = arguments.overwrite,
                           .on_progress = [&](const Progress& progress) { display.show(progress); },
                           .interrupted = [] { return received_signal != 0; }});
  }();
  if (result.status == RunResult::Status::interrupted) {
    fmt::print(stderr, "{}\n", when_stopped);
    return kSignalled + received_signal;
  }
  return show(result, arguments);
}

int run(const Arguments& arguments) {
  return analyse(arguments, "Stopped at a checkpoint. The same command resumes the run.",
                 [&](const Config& config, const RunOptions& options) {
                   return run_analysis(config, arguments.folder, options);
                 });
}

int fit(const Arguments& arguments) {
  return analyse(arguments, "Stopped. Nothing was written.",
                 [&](const Config& config, const RunOptions& options) {
                   return fit_analysis(config, arguments.folder, arguments.fit, options);
                 });
}

int scan_grid(const Arguments& arguments) {
  ScanOptions options = arguments.scan;
  options.threads = arguments.threads;
  fmt::print("{}", scan(arguments.read(), options).to_csv());
  return kDone;
}

int compare(const Arguments& arguments) {
  fmt::print("{}", format_comparison(compare_runs(arguments.folders)));
  return kDone;
}

int evaluate(const Arguments& arguments) {
  const Config config = arguments.read();
  const Eigen::MatrixXd points = read_points(arguments.points, config);
  fmt::print("{}\n", evaluate_points(config, points, arguments.direct, arguments.threads).dump(2));
  return kDone;
}

int bench(const Arguments& arguments) {
  const Config config = arguments.read();
  const Eigen::MatrixXd points = read_points(arguments.points, config);
  fmt::print("{}\n", time_points(config, points, arguments.threads).dump());
  return kDone;
}

int make_mock(const Arguments& arguments) {
  simulate_files(arguments.config_source(), arguments.folder, arguments.seed, arguments.overwrite);
  fmt::print("Wrote the mock to {}\n", arguments.folder);
  return kDone;
}

int galaxies(const Arguments& arguments) {
  const std::string report = process_galaxies(arguments.config, arguments.folder,
                                              {.seed = arguments.seed,
                                               .threads = arguments.threads,
                                               .overwrite = arguments.overwrite,
                                               .on_progress = [](const Progress& progress) {
                                                 fmt::print(stderr, "{}\n", progress.status);
                                               }});
  fmt::print("\n{}Results are in {}\n", report, arguments.folder);
  return kDone;
}

int inspect(const Arguments& arguments) {
  fmt::print("{}", inspect_file(arguments.source));
  return kDone;
}

int prepare(const Arguments& arguments) {
  const LoadedData data =
      prepare_data(read_data_config(arguments.config), arguments.folder, arguments.overwrite);
  fmt::print("{}\nWrote {} events and {} injections to {}\n", data.describe(),
             data.catalog->names().size(), data.catalog->injections.found.size(), arguments.folder);
  return kDone;
}

int combine_run(const Arguments& arguments) {
  return show(combine(arguments.source, arguments.outside, arguments.folder, arguments.overwrite),
              arguments);
}

int export_file(const Arguments& arguments) {
  export_run(arguments.source, arguments.format, arguments.folder, arguments.overwrite);
  fmt::print("Wrote {}\n", arguments.folder);
  return kDone;
}

int report(const Arguments& arguments) {
  fmt::print("{}", arguments.python.report(arguments.folders, arguments.folder, arguments.labels,
                                           arguments.overwrite));
  return kDone;
}

}  // namespace

int run_program(const std::vector<std::string>& words, const Python& python) {
  Arguments arguments{.python = python};
  int (*chosen)(const Arguments&) = nullptr;
  CLI::App app("Infers H0 and the black-hole population from gravitational-wave catalogues.",
               "ligeia");
  app.set_version_flag("--version", version());
  app.require_subcommand(1);
  const auto add = [&](const char* name, const char* purpose, int (*action)(const Arguments&)) {
    CLI::App* command = app.add_subcommand(name, purpose);
    if (action == compare) {
      command->add_option("DIR", arguments.folders, "The folders of finished runs")->required();
    } else if (action == report) {
      command->add_option("DIR", arguments.folders, "Results, and files of other codes' draws")
          ->required();
    } else if (action == inspect) {
      command->add_option("FILE", arguments.source, "A file of samples or injections")->required();
    } else if (action == combine_run || action == export_file) {
      command->add_option("DIR", arguments.source, "The folder of a finished run")->required();
    } else {
      command->add_option("CONFIG", arguments.config, "A JSON config")->required();
    }
    command->callback([&chosen, action] { chosen = action; });
    return command;
  };
  CLI::App* run_command = add("run", "Sample a posterior, or resume doing so", run);
  CLI::App* fit_command = add("fit", "Find the best fit, its errors and other optima", fit);
  CLI::App* scan_command = add("scan", "Print ln L on a grid of one or two parameters", scan_grid);
  add("compare", "Rank runs by their evidence", compare);
  CLI::App* eval_command = add("eval", "Print ln L, its variance and their gradients", evaluate);
  CLI::App* bench_command = add("bench", "Time one value and one NUTS step", bench);
  CLI::App* simulate_command = add("simulate", "Write a mock catalogue", make_mock);
  CLI::App* galaxies_command =
      add("galaxies", "Turn a galaxy survey into a redshift prior", galaxies);
  add("inspect", "Say what a file holds and how it would be read", inspect);
  CLI::App* prepare_command = add("prepare", "Pack a config's data into two small files", prepare);
  CLI::App* combine_command =
      add("combine", "Join a run with an outside H0 posterior", combine_run);
  CLI::App* export_command =
      add("export", "Write a run for bilby, popsummary or as CSV", export_file);
  CLI::App* report_command = add("report", "Write a page, figures and a table of results", report);
  report_command->add_option("-o,--output", arguments.folder, "Default: report, in the first DIR");
  report_command->add_option("--label", arguments.labels, "A name for each DIR in turn")
      ->allow_extra_args(false);
  report_command->add_flag("--overwrite", arguments.overwrite, "Replace what is there");

  for (CLI::App* command : {run_command, fit_command, simulate_command, galaxies_command,
                            prepare_command, combine_command, export_command}) {
    command
        ->add_option("-o,--output", arguments.folder,
                     command == export_command ? "The file to write" : "The folder to write to")
        ->required();
    command->add_flag("--overwrite", arguments.overwrite, "Replace what is there");
  }
  for (CLI::App* command : {run_command, fit_command, simulate_command, galaxies_command}) {
    command->add_option("--seed", arguments.seed, "Takes the place of the config's seed");
  }
  combine_command
      ->add_option("OUTSIDE", arguments.outside.path, "Another run, or a table with a column H0")
      ->required();
  combine_command->add_option("--density", arguments.outside.density,
                              "The table's column of densities, if it is a grid");
  combine_command->add_option("--prior", arguments.outside.prior, "The table's prior on H0")
      ->check(CLI::IsMember({"uniform", "log_uniform"}));
  const std::map<std::string, ExportFormat> formats{{"bilby", ExportFormat::bilby},
                                                    {"popsummary", ExportFormat::popsummary},
                                                    {"csv", ExportFormat::csv}};
  export_command
      ->add_option_function<std::string>(
          "--format", [&](const std::string& name) { arguments.format = formats.at(name); })
      ->transform(CLI::IsMember(formats, CLI::ignore_case))
      ->required();
  for (CLI::App* command : {eval_command, bench_command}) {
    command->add_option("--points", arguments.points, "A JSON list of parameter values")
        ->required();
  }
  for (CLI::App* command : {run_command, fit_command, scan_command, eval_command, bench_command}) {
    command->add_option("--threads", arguments.threads, "Default: every core")
        ->check(CLI::Range(1, 1024));
    command->add_option("--device", arguments.device)
        ->capture_default_str()
        ->check(CLI::IsMember({"cpu", "cuda"}));
  }
  galaxies_command->add_option("--threads", arguments.threads, "Default: every core")
      ->check(CLI::Range(1, 1024));
  fit_command->add_flag_callback(
      "--map", [&] { arguments.fit.objective = Objective::posterior; },
      "Maximise the posterior, not the likelihood");
  fit_command->add_option("--starts", arguments.fit.starts)
      ->capture_default_str()
      ->check(CLI::Range(1, 1000));
  fit_command->add_option("--profile", arguments.fit.profiled, "Parameters to find intervals of")
      ->delimiter(',')
      ->allow_extra_args(false);
  scan_command->add_option("--vary", arguments.scan.varied, "NAME or NAME=LOW:HIGH[:COUNT]")
      ->delimiter(',')
      ->allow_extra_args(false);
  scan_command->add_option("--at", arguments.scan.at, "A JSON point, or a fit's or a run's folder");
  eval_command->add_flag("--direct", arguments.direct, "Evaluate the model at every sample");

  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kDone : kBadInput;
  }
  use_own_threads();
  return chosen(arguments);
}

}  // namespace ligeia
