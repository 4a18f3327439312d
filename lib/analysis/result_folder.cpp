#include "result_folder.hpp"

#include <algorithm>

#include "data/files.hpp"
#include "json_input.hpp"
#include "ligeia/core/version.hpp"
#include "posterior_file.hpp"

namespace ligeia {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

void require_unused(const fs::path& folder) {
  const bool finished = fs::exists(folder / kSummaryName) || fs::exists(folder / kPosteriorName);
  if (!finished && !fs::exists(folder / kCheckpointName)) return;
  throw InputError("{}: it holds {} run; choose another folder, or add --overwrite",
                   folder.string(), finished ? "a finished" : "an unfinished");
}

Json describe_inputs(const Config& config) {
  std::vector<fs::path> files = config.event_files;
  files.push_back(config.injection_file);
  Json inputs = Json::array();
  for (const fs::path& file : files) {
    inputs.push_back({{"path", fs::absolute(file).string()}, {"sha256", checksum(file)}});
  }
  return inputs;
}

Json make_summary(const Config& config, const Provenance& provenance, const Json& findings) {
  Json summary{{"format_version", kResultFormatVersion},
               {"ligeia_version", version()},
               {"converged", provenance.converged},
               {"seed", provenance.seed},
               {"device", config.gpu ? config.gpu->properties().name : "cpu"},
               {"seconds", provenance.seconds},
               {"evaluations",
                {{"value", provenance.evaluations.value},
                 {"gradient", provenance.evaluations.gradient},
                 {"not_a_number", provenance.evaluations.not_a_number}}}};
  summary.update(findings);
  summary["inputs"] = provenance.inputs;
  summary["config"] = config.resolved;
  summary["config"]["seed"] = provenance.seed;
  return summary;
}

std::string to_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

void finish_folder(const fs::path& folder, const std::vector<std::string>& written,
                   const Json& summary) {
  for (const char* name : {kPosteriorName, kDeadBirthName, kParameterNamesName}) {
    if (std::ranges::count(written, name) == 0) fs::remove(folder / name);
  }
  replace_file(folder / kSummaryName, to_text(summary) + "\n");
  fs::remove(folder / kCheckpointName);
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

Json by_name(const std::vector<std::string>& names, const Eigen::VectorXd& values) {
  Json object;
  for (Eigen::Index i = 0; i < values.size(); ++i) object[names[i]] = values[i];
  return object;
}

}  // namespace ligeia
