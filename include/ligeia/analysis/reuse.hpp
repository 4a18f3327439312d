#pragma once

#include "ligeia/analysis/run.hpp"

namespace ligeia {

/// `run.file` is a finished run's folder, and `run.settings` say what changes. Carries its draws to
/// the changed analysis, and writes them to `folder`. Throws InputError, with the command for a new
/// run, if the weights cannot be trusted.
RunResult reweight(const ConfigSource& run, const std::filesystem::path& folder,
                   const RunOptions& options, const std::shared_ptr<Gpu>& gpu = nullptr);

/// Joins runs of one analysis with different seeds, and writes them to `folder`. The first one's
/// settings may tell where its files have moved to. Throws InputError.
RunResult merge(const std::vector<ConfigSource>& sources, const std::filesystem::path& folder,
                const RunOptions& options, const std::shared_ptr<Gpu>& gpu = nullptr);

}  // namespace ligeia
