#include <fmt/ranges.h>

#include "data/files.hpp"
#include "finished_run.hpp"
#include "ligeia/analysis/reuse.hpp"
#include "ligeia/core/stopwatch.hpp"
#include "ligeia/samplers/carry.hpp"
#include "ligeia/samplers/monitored_problem.hpp"
#include "results.hpp"
#include "shell.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const ConfigSource& run, const fs::path& folder,
                         const std::string& obstacle) {
  std::vector<std::string> words{"ligeia", "run", run.file, "-o", folder};
  for (const std::string& setting : run.settings) words.insert(words.end(), {"--set", setting});
  throw InputError("{}: it cannot be reweighted, since {}. Sample afresh:\n  {}", run.file.string(),
                   obstacle, shell_line(words));
}

bool differ_in_prior_alone(const Config& before, const Config& after) {
  const auto rest = [](nlohmann::ordered_json resolved) {
    for (const char* key : {"priors", "constraints"}) resolved.erase(key);
    return to_text(resolved);
  };
  return rest(before.resolved) == rest(after.resolved) &&
         before.population.fixed == after.population.fixed;
}

}  // namespace

RunResult reweight(const ConfigSource& run, const fs::path& folder, const RunOptions& options,
                   const std::shared_ptr<Gpu>& gpu) {
  const Stopwatch stopwatch;
  const FinishedRun old(run.file);
  old.require_converged();
  if (old.summary.contains("reweighted")) {
    throw InputError("{}: it is reweighted already; start from the run itself, with every change",
                     run.file.string());
  }
  require_other_folder(folder, run.file);
  const Config before = old.reopen({run.file, run.components}, gpu);
  Config after = read_config(run, gpu);
  if (after.prior.names() != before.prior.names())
    refuse(run, folder, "the free parameters are not the same");
  after.refinement = std::max(after.refinement, old.refinement);
  const LoadedData data =
      data_key(after) == data_key(before) ? before.load() : load_described(after, options);
  const OutputFolder lock(folder);
  if (!options.overwrite) require_unused(folder);

  SirenProblem from = load_problem(before, options.threads);
  SirenProblem to = make_problem(after, data, options.threads);
  MonitoredProblem monitored(to, options.interrupted);
  try {
    const Carried carried =
        carry(from, old.samples, monitored, old.seed, differ_in_prior_alone(before, after));
    if (!carried.obstacle.empty()) refuse(run, folder, carried.obstacle);
    const Samples samples = resampled(old.samples, carried, {old.seed});
    const Audit checked = audit(to, samples.points);
    if (checked.spread > SirenProblem::kMaxError)
      refuse(run, folder, "the run's grids are too coarse for the new analysis");
    const Provenance provenance{.converged = true,
                                .seed = old.seed,
                                .seconds = stopwatch.seconds(),
                                .evaluations = monitored.counts,
                                .inputs = data.inputs,
                                .origin = {{"reweighted",
                                            {{"run", fs::absolute(run.file).string()},
                                             {"settings", run.settings},
                                             {"ess", carried.ess},
                                             {"pareto_k", carried.pareto_k},
                                             {"share_beyond", carried.beyond_share}}}}};
    return write_results(after, provenance, samples, {checked}, to, folder);
  } catch (const Interrupted&) {
    return {};
  }
}

}  // namespace ligeia
