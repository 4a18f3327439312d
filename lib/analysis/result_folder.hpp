#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

#include "ligeia/analysis/run.hpp"
#include "ligeia/samplers/problem.hpp"
#include "summary_file.hpp"

/// What the folders of runs and of fits have in common.
namespace ligeia {

inline constexpr const char* kCheckpointName = "checkpoint.bin";
inline constexpr const char* kPosteriorName = "posterior.nc";
inline constexpr const char* kCheckName = "check.json";
inline constexpr const char* kDeadBirthName = "nested_dead-birth.txt";
inline constexpr const char* kParameterNamesName = "nested.paramnames";

/// Throws InputError if the folder holds results or a checkpoint.
void require_unused(const std::filesystem::path& folder);

/// Throws InputError if writing to `folder` would replace `source`.
void require_other_folder(const std::filesystem::path& folder, const std::filesystem::path& source);

/// Reads the data, and tells the user what was assumed.
LoadedData load_described(const Config& config, const RunOptions& options);

struct Provenance {
  bool converged = false;
  std::uint64_t seed = 0;
  double seconds = 0;
  EvaluationCounts evaluations;
  nlohmann::ordered_json inputs;
  /// Further keys of the summary, for a result that was made from others.
  nlohmann::ordered_json origin = nlohmann::ordered_json::object();
};

/// `findings`, with how they came about.
nlohmann::ordered_json make_summary(const Config& config, const Provenance& provenance,
                                    const nlohmann::ordered_json& findings);

/// Completes a folder whose other files are written: removes all earlier ones but those in
/// `written`, and writes the summary.
void finish_folder(const std::filesystem::path& folder, const std::vector<std::string>& written,
                   const nlohmann::ordered_json& summary);

/// An entry of a summary's `parameters`.
nlohmann::ordered_json describe_parameter(const Eigen::MatrixXd& draws,
                                          const Convergence& convergence, const std::string& unit);

nlohmann::ordered_json by_name(const std::vector<std::string>& names,
                               const Eigen::VectorXd& values);

}  // namespace ligeia
