#pragma once

#include <string>
#include <vector>

#include "exit_status.hpp"
#include "ligeia/analysis/config_source.hpp"

namespace ligeia {

/// What the program leaves to Python.
struct Python {
  ComponentLoader components;
  /// Returns what to tell the user. An empty `folder` stands for the default.
  std::function<std::string(const std::vector<std::filesystem::path>& sources,
                            const std::string& folder, const std::vector<std::string>& labels,
                            bool overwrite)>
      report;
};

/// Carries out a command line, less the program's name, and returns its exit status. Throws
/// InputError.
int run_program(const std::vector<std::string>& words, const Python& python);

}  // namespace ligeia
