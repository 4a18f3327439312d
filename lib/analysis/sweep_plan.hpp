#pragma once

#include <string>
#include <vector>

#include "ligeia/analysis/config_source.hpp"

namespace ligeia {

struct SweepPlan {
  struct Run {
    std::string name;  ///< Safe in a path, a shell and a spreadsheet.
    ConfigSource source;
  };
  std::vector<Run> runs;
  std::vector<std::string> shown;
  bool by_mode = false;  ///< Whether the table has modes and shortest intervals, or medians.
};

/// The source's settings apply to every run, last. Throws InputError.
SweepPlan plan_sweep(const ConfigSource& source);

}  // namespace ligeia
