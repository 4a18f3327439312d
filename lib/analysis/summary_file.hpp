#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "json_input.hpp"
#include "ligeia/samplers/sampler.hpp"

/// Reading a result's summary.json, and telling whether two results are of one analysis.
namespace ligeia {

inline constexpr const char* kSummaryName = "summary.json";

/// Names come from users' files, which need not hold valid UTF-8.
std::string to_text(const nlohmann::ordered_json& json);

/// Throws InputError, naming the file.
nlohmann::json read_summary(const std::filesystem::path& folder);
/// The same for a folder that must hold draws, and with its keys in the order of the file.
nlohmann::json read_run_summary(const std::filesystem::path& folder);
nlohmann::ordered_json read_ordered_summary(const std::filesystem::path& folder);
std::vector<std::string> parameter_names(const std::filesystem::path& folder);
std::optional<Evidence> read_evidence(const Field& summary);

/// A resolved config with checksums in place of its files, which may therefore move.
nlohmann::ordered_json identify(const nlohmann::ordered_json& resolved,
                                const std::map<std::string, std::string>& components,
                                const nlohmann::ordered_json& inputs);
nlohmann::ordered_json identify(const nlohmann::ordered_json& summary);

/// The place where two identities first differ, such as "priors/H0/1".
std::optional<std::string> first_change(const nlohmann::ordered_json& before,
                                        const nlohmann::ordered_json& after);

}  // namespace ligeia
