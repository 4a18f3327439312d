#pragma once

#include <optional>

#include "ligeia/core/parallel.hpp"
#include "program.hpp"

/// What the program does with a parsed command line. Each command returns the exit status.
namespace ligeia::commands {

struct Arguments {
  Python python;
  std::string source;  ///< A config, a run's folder or the file to inspect.
  std::vector<std::filesystem::path> folders;
  std::vector<std::string> settings;
  std::string output;
  std::optional<std::uint64_t> seed;
  int threads = available_threads();
  bool threads_given = false;
  std::string device = "cpu";
  bool overwrite = false;
  std::optional<double> minutes;

  // Each of the rest belongs to one command.
  bool shard = false;
  bool maximise_posterior = false;
  int starts = 32;
  std::vector<std::string> profiled;
  std::vector<std::string> varied;
  std::optional<std::filesystem::path> at;
  std::string points;
  bool direct = false;
  std::string outside;
  std::string density;
  std::string prior;
  std::string format;
  std::vector<std::string> labels;
  std::vector<std::string> only;
  bool table_only = false;
  std::string scheduler;
  std::string parameter = "H0";
};

int run(const Arguments& arguments);
int fit(const Arguments& arguments);
int scan(const Arguments& arguments);
int sweep(const Arguments& arguments);
int compare(const Arguments& arguments);
int merge(const Arguments& arguments);
int reweight(const Arguments& arguments);
int check(const Arguments& arguments);
int combine(const Arguments& arguments);
int report(const Arguments& arguments);
int export_file(const Arguments& arguments);
int evaluate(const Arguments& arguments);
int bench(const Arguments& arguments);
int simulate(const Arguments& arguments);
int galaxies(const Arguments& arguments);
int inspect(const Arguments& arguments);
int prepare(const Arguments& arguments);

}  // namespace ligeia::commands
