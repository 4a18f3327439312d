#include "result_folder.hpp"

#include <algorithm>
#include <fstream>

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

LoadedData load_described(const Config& config, const RunOptions& options) {
  LoadedData data = config.load();
  if (const std::string text = data.describe(); options.on_progress && !text.empty()) {
    options.on_progress({.status = text, .notice = true});
  }
  return data;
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

Json describe_parameter(const Eigen::MatrixXd& draws, const Convergence& convergence,
                        const std::string& unit) {
  return {{"median", quantile(draws, 0.5)},
          {"interval_68", {quantile(draws, 0.16), quantile(draws, 0.84)}},
          {"interval_90", {quantile(draws, 0.05), quantile(draws, 0.95)}},
          {"mode", mode(draws, convergence.ess_bulk)},
          {"shortest_68", shortest_interval(draws, 0.683, convergence.ess_bulk)},
          {"shortest_90", shortest_interval(draws, 0.9, convergence.ess_bulk)},
          {"unit", unit},
          {"ess_bulk", convergence.ess_bulk},
          {"ess_tail", convergence.ess_tail},
          {"r_hat", convergence.r_hat}};
}

Json by_name(const std::vector<std::string>& names, const Eigen::VectorXd& values) {
  Json object;
  for (Eigen::Index i = 0; i < values.size(); ++i) object[names[i]] = values[i];
  return object;
}

}  // namespace ligeia
