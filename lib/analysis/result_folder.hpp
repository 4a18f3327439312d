#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

#include "ligeia/analysis/run.hpp"
#include "ligeia/samplers/problem.hpp"

/// What the folders of runs and of fits have in common.
namespace ligeia {

inline constexpr const char* kCheckpointName = "checkpoint.bin";
inline constexpr const char* kPosteriorName = "posterior.nc";
inline constexpr const char* kSummaryName = "summary.json";
inline constexpr const char* kDeadBirthName = "nested_dead-birth.txt";
inline constexpr const char* kParameterNamesName = "nested.paramnames";

/// Throws InputError if the folder holds results or a checkpoint.
void require_unused(const std::filesystem::path& folder);

/// Reads the data, and tells the user what was assumed.
LoadedData load_described(const Config& config, const RunOptions& options);

struct Provenance {
  bool converged = false;
  std::uint64_t seed = 0;
  double seconds = 0;
  EvaluationCounts evaluations;
  nlohmann::ordered_json inputs;
};

/// `findings`, with how they came about.
nlohmann::ordered_json make_summary(const Config& config, const Provenance& provenance,
                                    const nlohmann::ordered_json& findings);

/// Names come from users' files, which need not hold valid UTF-8.
std::string to_text(const nlohmann::ordered_json& json);

/// Completes a folder whose other files are written: removes all earlier ones but those in
/// `written`, and writes the summary.
void finish_folder(const std::filesystem::path& folder, const std::vector<std::string>& written,
                   const nlohmann::ordered_json& summary);

/// Throws InputError, naming the file.
nlohmann::json read_summary(const std::filesystem::path& folder);
/// The same for a folder that must hold draws, and with its keys in the order of the file.
nlohmann::json read_run_summary(const std::filesystem::path& folder);
nlohmann::ordered_json read_ordered_summary(const std::filesystem::path& folder);
std::vector<std::string> parameter_names(const std::filesystem::path& folder);

/// An entry of a summary's `parameters`.
nlohmann::ordered_json describe_parameter(const Eigen::MatrixXd& draws,
                                          const Convergence& convergence, const std::string& unit);

nlohmann::ordered_json by_name(const std::vector<std::string>& names,
                               const Eigen::VectorXd& values);

}  // namespace ligeia
