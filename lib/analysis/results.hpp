#pragma once

#include "checkpoint.hpp"
#include "result_folder.hpp"

namespace ligeia {

/// Resampled draws and Markov chains repeat points, which are evaluated once.
SirenProblem::Terms terms_at(const Eigen::MatrixXd& points, SirenProblem& problem);

inline constexpr Eigen::Index kAuditedDraws = 64;
Audit audit(SirenProblem& problem, const Eigen::MatrixXd& points,
            Eigen::Index most = kAuditedDraws);

/// For converged draws whose sampler gives none.
void add_evidence(Problem& problem, Samples& samples, std::uint64_t seed,
                  const RunOptions& options);
/// The audit's draws carry any evidence from the grids over to the direct path.
void correct_evidence(Samples& samples, const Audit& audit);

/// Writes a finished run's files to `folder`.
RunResult write_results(const Config& config, const Provenance& provenance, const Samples& samples,
                        const std::vector<Audit>& audits, SirenProblem& problem,
                        const std::filesystem::path& folder);

}  // namespace ligeia
