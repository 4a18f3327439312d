#pragma once

#include "checkpoint.hpp"
#include "result_folder.hpp"

namespace ligeia {

/// Writes a finished run's files to `folder`, and returns its summary.
nlohmann::ordered_json write_results(const Config& config, const Provenance& provenance,
                                     const Samples& samples, const std::vector<Audit>& audits,
                                     SirenProblem& problem, const std::filesystem::path& folder);

}  // namespace ligeia
