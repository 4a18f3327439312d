#include "summary_file.hpp"

#include <fstream>

#include "posterior_file.hpp"

namespace ligeia {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

std::string to_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

nlohmann::json read_summary(const fs::path& folder) {
  const fs::path file = folder / kSummaryName;
  return in_context(file.string(), [&] {
    nlohmann::json summary = read_json(file);
    const Field version = Field(summary).at("format_version");
    if (version.number() > kResultFormatVersion)
      version.fail("it is from a later Ligeia; use that");
    return summary;
  });
}

nlohmann::json read_run_summary(const fs::path& folder) {
  nlohmann::json summary = read_summary(folder);
  if (!summary.contains("parameters"))
    throw InputError("{}: it holds a fit, which has no draws; use ligeia run", folder.string());
  return summary;
}

Json read_ordered_summary(const fs::path& folder) {
  read_run_summary(folder);
  return Json::parse(std::ifstream(folder / kSummaryName), nullptr, true, /*ignore_comments=*/true);
}

std::vector<std::string> parameter_names(const fs::path& folder) {
  const Json summary = read_ordered_summary(folder);
  std::vector<std::string> names;
  for (const auto& item : summary["parameters"].items()) names.push_back(item.key());
  return names;
}

std::optional<Evidence> read_evidence(const Field& summary) {
  if (!summary.find("log_evidence")) return std::nullopt;
  const auto measured = [&](const std::string& key) {
    return Measured{summary.at(key).number(), summary.at(key + "_error").number()};
  };
  return Evidence{measured("log_evidence"), measured("stable_fraction")};
}

Json identify(const Json& resolved, const std::map<std::string, std::string>& components,
              const Json& inputs) {
  Json analysis = resolved;
  analysis.erase("seed");
  Json names = analysis["model"].flatten();
  for (Json& name : names) {
    if (name.is_string() && components.contains(name)) name = components.at(name);
  }
  if (!components.empty()) analysis["model"] = names.unflatten();
  for (const auto& [key, checksum] : inputs.at("sha256").items()) analysis[key] = checksum;
  return analysis;
}

Json identify(const Json& summary) {
  return identify(summary.at("config"), summary.value("components", Json::object()),
                  summary.at("inputs"));
}

std::optional<std::string> first_change(const Json& before, const Json& after) {
  // Through text, as stored ones have been.
  const auto changes = nlohmann::json::diff(nlohmann::json::parse(to_text(before)),
                                            nlohmann::json::parse(to_text(after)));
  if (changes.empty()) return std::nullopt;
  return changes[0]["path"].get<std::string>().substr(1);
}

}  // namespace ligeia
