#include "program.hpp"

#include <malloc.h>

#include <CLI/CLI.hpp>

#include "commands.hpp"
#include "ligeia/core/version.hpp"

namespace ligeia {
namespace {

using commands::Arguments;
using Action = int (*)(const Arguments&);

/// The arguments that several commands share.
enum Takes : std::uint16_t {
  kConfig = 1,
  kRun = 2,
  kRuns = 4,
  kSettings = 8,
  kOutput = 16,
  kSeed = 32,
  kThreads = 64,
  kDevice = 128,
  kTimeLimit = 256,
  kPoints = 512,
  kLikelihood = kSettings | kThreads | kDevice,
  kAnalysis = kConfig | kLikelihood | kOutput | kSeed
};

/// Such an option takes one word each time, and so leaves the positional arguments alone.
CLI::Option* add_list(CLI::App* command, const char* name, std::vector<std::string>& list,
                      const char* meaning) {
  return command->add_option(name, list, meaning)
      ->allow_extra_args(false)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

CLI::Option* add_choice(CLI::App* command, const char* name, std::string& choice,
                        const std::vector<std::string>& choices, const char* meaning = "") {
  return command->add_option(name, choice, meaning)
      ->transform(CLI::IsMember(choices, CLI::ignore_case));
}

void add_shared(CLI::App* command, unsigned takes, Arguments& arguments) {
  const auto has = [&](Takes what) { return (takes & what) != 0; };
  if (has(kConfig)) {
    command->add_option("CONFIG", arguments.source, "A JSON config, or a result's folder")
        ->required();
  }
  if (has(kRun))
    command->add_option("DIR", arguments.source, "A finished run's folder")->required();
  if (has(kRuns))
    command->add_option("DIR", arguments.folders, "Finished runs' folders")->required();
  if (has(kSettings))
    add_list(command, "--set", arguments.settings, "KEY=VALUE: changes the config");
  if (has(kOutput)) {
    command->add_option("-o,--output", arguments.output, "Where to write")->required();
    command->add_flag("--overwrite", arguments.overwrite, "Replace what is there");
  }
  if (has(kSeed)) command->add_option("--seed", arguments.seed, "Takes the place of the config's");
  if (has(kThreads)) {
    command->add_option("--threads", arguments.threads, "Default: every core")
        ->check(CLI::Range(1, 1024))
        ->each([&](const std::string&) { arguments.threads_given = true; });
  }
  if (has(kDevice))
    add_choice(command, "--device", arguments.device, {"cpu", "cuda"})->capture_default_str();
  if (has(kTimeLimit)) {
    command->add_option("--time-limit", arguments.minutes, "Pause after this many minutes")
        ->check(CLI::Range(0.0, 1e6));
  }
  if (has(kPoints))
    command->add_option("--points", arguments.points, "A JSON list of parameter values")
        ->required();
}

void add_commands(CLI::App& app, Arguments& arguments, Action& chosen) {
  CLI::App* last = nullptr;
  const auto add = [&](const char* name, const char* purpose, Action action, unsigned takes) {
    last = app.add_subcommand(name, purpose)->callback([&chosen, action] { chosen = action; });
    add_shared(last, takes, arguments);
  };
  add("run", "Sample a posterior, or resume doing so", commands::run, kAnalysis | kTimeLimit);
  last->add_flag("--shard", arguments.shard, "Divide the samples among the MPI ranks");

  add("fit", "Find the best fit, its errors and other optima", commands::fit, kAnalysis);
  last->add_flag("--map", arguments.maximise_posterior,
                 "Maximise the posterior, not the likelihood");
  last->add_option("--starts", arguments.starts)->capture_default_str()->check(CLI::Range(1, 1000));
  add_list(last, "--profile", arguments.profiled, "Parameters to find intervals of")
      ->delimiter(',');

  add("scan", "Print ln L on a grid of one or two parameters", commands::scan,
      kConfig | kLikelihood);
  add_list(last, "--vary", arguments.varied, "NAME or NAME=LOW:HIGH[:COUNT]")->delimiter(',');
  last->add_option("--at", arguments.at, "A JSON point, or a fit's or a run's folder");

  add("sweep", "Run a grid of analyses, and tabulate them", commands::sweep,
      kAnalysis | kTimeLimit);
  CLI::Option* only = add_list(last, "--only", arguments.only, "The runs to make")->delimiter(',');
  CLI::Option* table =
      last->add_flag("--table", arguments.table_only, "Only tabulate what is finished")
          ->excludes(only);
  add_choice(last, "--scheduler", arguments.scheduler, {"slurm", "condor"}, "Only write job files")
      ->excludes(only)
      ->excludes(table);

  add("compare", "Rank runs by their evidence", commands::compare, kRuns);
  add("merge", "Join runs of one config", commands::merge, kRuns | kLikelihood | kOutput);
  add("reweight", "Carry a run over to a changed config", commands::reweight,
      kRun | kLikelihood | kOutput);
  last->get_option("--set")->required();

  add("check", "Test a run as a referee would", commands::check, kRun | kLikelihood);
  last->add_option("--parameter", arguments.parameter, "Whose shifts to measure")
      ->capture_default_str();

  add("combine", "Join a run with an outside H0 posterior", commands::combine, kRun | kOutput);
  last->add_option("OUTSIDE", arguments.outside, "Another run, or a table with a column H0")
      ->required();
  last->add_option("--density", arguments.density,
                   "The table's column of densities, if it is a grid");
  add_choice(last, "--prior", arguments.prior, {"uniform", "log_uniform"},
             "The table's prior on H0");

  add("report", "Write a page, figures and a table of results", commands::report, kRuns);
  last->get_option("DIR")->description("Results, and files of other codes' draws");
  last->add_option("-o,--output", arguments.output, "Default: report, in the first DIR");
  add_list(last, "--label", arguments.labels, "A name for each DIR in turn");
  last->add_flag("--overwrite", arguments.overwrite, "Replace what is there");

  add("export", "Write a run for bilby, popsummary or as CSV", commands::export_file,
      kRun | kOutput);
  add_choice(last, "--format", arguments.format, {"bilby", "popsummary", "csv"})->required();

  add("eval", "Print ln L, its variance and their gradients", commands::evaluate,
      kConfig | kLikelihood | kPoints);
  last->add_flag("--direct", arguments.direct, "Evaluate the model at every sample");

  add("bench", "Time one value and one NUTS step", commands::bench,
      kConfig | kLikelihood | kPoints);
  add("simulate", "Write a mock catalogue", commands::simulate,
      kConfig | kSettings | kOutput | kSeed | kThreads);
  add("galaxies", "Turn a galaxy survey into a redshift prior", commands::galaxies,
      kConfig | kSettings | kOutput | kSeed | kThreads);
  add("prepare", "Pack a config's data into two small files", commands::prepare,
      kConfig | kSettings | kOutput);
  add("inspect", "Say what a file holds and how it would be read", commands::inspect, 0);
  last->add_option("FILE", arguments.source, "A file of samples or injections")->required();
}

/// By default, the direct path's tensors go back to the system one by one, and are faulted in
/// again.
void keep_freed_memory() {
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread has started.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  // NOLINTEND(concurrency-mt-unsafe)
}

}  // namespace

int run_program(const std::vector<std::string>& words, const Python& python) {
  Arguments arguments{.python = python};
  Action chosen = nullptr;
  CLI::App app("Infers H0 and the black-hole population from gravitational-wave catalogues.",
               "ligeia");
  app.set_version_flag("--version", version());
  app.require_subcommand(1);
  add_commands(app, arguments, chosen);
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kDone : kBadInput;
  }
  use_own_threads();
  keep_freed_memory();
  return chosen(arguments);
}

}  // namespace ligeia
