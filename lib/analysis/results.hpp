#pragma once

#include "checkpoint.hpp"
#include "ligeia/analysis/config.hpp"

namespace ligeia {

inline constexpr const char* kPosteriorName = "posterior.nc";
inline constexpr const char* kSummaryName = "summary.json";

/// Writes a finished run's posterior and then its summary to `folder`, and returns the summary.
/// `inputs` lists the data files with their checksums.
nlohmann::ordered_json write_results(const Config& config, const nlohmann::ordered_json& inputs,
                                     const Checkpoint& run, bool converged, SirenProblem& problem,
                                     const std::filesystem::path& folder);

}  // namespace ligeia
