#include "result_folder.hpp"

#include <algorithm>

#include "data/files.hpp"
#include "ligeia/core/error.hpp"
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

void require_other_folder(const fs::path& folder, const fs::path& source) {
  if (!fs::exists(folder) || !fs::equivalent(folder, source)) return;
  throw InputError("{}: it holds a run that is being read; choose another folder", folder.string());
}

LoadedData load_described(const Config& config, const RunOptions& options) {
  LoadedData data = config.load(options.threads);
  if (const std::string text = data.describe(); !text.empty())
    options.tell({.status = text, .notice = true});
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
  summary.update(provenance.origin);
  summary.update(findings);
  summary["inputs"] = provenance.inputs;
  if (!config.checksums.empty()) summary["components"] = config.checksums;
  summary["config"] = config.resolved;
  summary["config"]["seed"] = provenance.seed;
  return summary;
}

void finish_folder(const fs::path& folder, const std::vector<std::string>& written,
                   const Json& summary) {
  for (const char* name : {kPosteriorName, kDeadBirthName, kParameterNamesName, kCheckName}) {
    if (std::ranges::count(written, name) == 0) fs::remove(folder / name);
  }
  replace_file(folder / kSummaryName, to_text(summary) + "\n");
  fs::remove(folder / kCheckpointName);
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
