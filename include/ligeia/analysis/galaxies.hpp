#pragma once

#include <filesystem>
#include <string>

#include "ligeia/analysis/run.hpp"

namespace ligeia {

/// From a galaxy survey to a line-of-sight redshift prior, as docs/galaxies.md describes. Writes
/// galaxies.h5, footprint.fits, prior.h5 and galaxies.json to `folder`, and returns a report for a
/// terminal. It cannot be interrupted. Throws InputError.
std::string process_galaxies(const ConfigSource& source, const std::filesystem::path& folder,
                             const RunOptions& options);

}  // namespace ligeia
