#pragma once

#include "ligeia/analysis/run.hpp"

namespace ligeia {

/// Tests how far `parameter` of the finished run in `source.file` rests on single events, the cut,
/// the Monte Carlo sums and the model, as docs/checks.md describes. Writes check.json there, which
/// is the result's summary. `source.settings` may tell where files have moved to. Throws
/// InputError.
RunResult check_run(const ConfigSource& source, const std::string& parameter,
                    const RunOptions& options, const std::shared_ptr<Gpu>& gpu = nullptr);

}  // namespace ligeia
