#include "ligeia/analysis/sweep.hpp"

#include <algorithm>

#include "data/files.hpp"
#include "population_config.hpp"
#include "result_folder.hpp"
#include "sweep_plan.hpp"
#include "sweep_table.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;
using Status = RunResult::Status;

std::vector<Config> read_configs(const SweepPlan& plan, const std::shared_ptr<Gpu>& gpu) {
  std::vector<Config> configs;
  configs.reserve(plan.runs.size());
  for (const SweepPlan::Run& run : plan.runs)
    configs.push_back(in_context(run.name, [&] { return read_config(run.source, gpu); }));
  return configs;
}

/// One for each shown parameter that some run infers.
std::vector<SweepTable::Column> find_columns(const SweepPlan& plan,
                                             const std::vector<Config>& configs) {
  std::vector<ParameterInfo> free;
  std::vector<std::string> known;
  for (const Config& config : configs) {
    for (ParameterInfo& one : config.population.free_parameters()) {
      // A user's symbols need not be safe in LaTeX.
      if (!config.checksums.empty()) one.latex.clear();
      free.push_back(one);
    }
    for (const std::string& name : names_of(config.population.model.declaration().parameters)) {
      if (std::ranges::count(known, name) == 0) known.push_back(name);
    }
  }
  free.push_back({.name = "R0", .latex = "R_0"});
  std::vector<SweepTable::Column> columns;
  for (const std::string& name : plan.shown) {
    const auto is_named = [&](const std::string& other) { return same_name(name, other); };
    if (const auto found = std::ranges::find_if(free, is_named, &ParameterInfo::name);
        found != free.end()) {
      columns.push_back({found->name, found->latex});
    } else if (name != "H0" && std::ranges::none_of(known, is_named)) {
      throw InputError("show: {:?} is no parameter of any run; {}", name, suggest(name, known));
    }
  }
  return columns;
}

/// The places of the runs to take, with those that share their data side by side.
std::vector<std::size_t> choose_runs(const SweepPlan& plan, const std::vector<Config>& configs,
                                     const std::vector<std::string>& only) {
  std::vector<std::string> names;
  std::ranges::transform(plan.runs, std::back_inserter(names), &SweepPlan::Run::name);
  for (const std::string& name : only) {
    if (std::ranges::none_of(names, [&](const auto& one) { return same_name(one, name); }))
      throw InputError("--only: the sweep has no run {:?}; {}", name, suggest(name, names));
  }
  std::map<std::string, std::size_t> first_users;
  std::multimap<std::size_t, std::size_t> places;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (only.empty() ||
        std::ranges::any_of(only, [&](const auto& one) { return same_name(one, names[i]); }))
      places.emplace(first_users.emplace(data_key(configs[i]), i).first->second, i);
  }
  std::vector<std::size_t> order;
  order.reserve(places.size());
  for (const auto& [first_user, place] : places) order.push_back(place);
  return order;
}

class Sweeper {
 public:
  Sweeper(const SweepOptions& sweep, const RunOptions& options)
      : sweep_(sweep), options_(options) {}

  /// Nothing if it is left undone.
  std::optional<Status> take(Config config, const fs::path& folder) {
    const bool finished = fs::exists(folder / kSummaryName);
    if (sweep_.table_only && !finished) return std::nullopt;
    if (data_key(config) != key_) {
      key_.clear();
      data_ = {};
      data_ = config.load();
      key_ = data_key(config);
    }
    config.loaded = data_;
    if (finished) {
      const nlohmann::ordered_json summary = read_ordered_summary(folder);
      auto change = first_change(identify(summary),
                                 identify(config.resolved, config.checksums, data_.inputs));
      if (const auto seed = options_.seed ? options_.seed : config.seed;
          !change && seed && summary.at("seed") != *seed)
        change = "seed";
      if (!change)
        return summary.at("converged") == true ? Status::converged : Status::not_converged;
      if (sweep_.table_only || !(options_.overwrite || fs::exists(folder / kCheckpointName))) {
        throw InputError("{} has changed since it was run; restore it, or add --overwrite",
                         *change);
      }
    }
    options_.tell({.status = "== " + folder.filename().string(), .notice = true});
    return run_analysis(config, folder, options_).status;
  }

 private:
  const SweepOptions& sweep_;
  const RunOptions& options_;
  std::string key_;
  LoadedData data_;
};

}  // namespace

std::vector<std::string> sweep_names(const ConfigSource& source) {
  const SweepPlan plan = plan_sweep(source);
  find_columns(plan, read_configs(plan, nullptr));
  std::vector<std::string> names;
  std::ranges::transform(plan.runs, std::back_inserter(names), &SweepPlan::Run::name);
  return names;
}

SweepResult run_sweep(const ConfigSource& source, const fs::path& folder, const SweepOptions& sweep,
                      const RunOptions& run) {
  const SweepPlan plan = plan_sweep(source);
  const std::vector<Config> configs = read_configs(plan, sweep.gpu);
  SweepTable table{.columns = find_columns(plan, configs), .by_mode = plan.by_mode};
  for (const SweepPlan::Run& one : plan.runs) table.rows.push_back({one.name});
  const std::vector<std::size_t> order = choose_runs(plan, configs, sweep.only);
  std::optional<OutputFolder> lock;
  if (sweep.only.empty()) lock.emplace(folder);

  SweepResult result;
  Sweeper sweeper(sweep, run);
  for (const std::size_t place : order) {
    auto& [name, absence] = table.rows[place];
    try {
      const std::optional<Status> status = sweeper.take(configs[place], folder / name);
      if (status == Status::interrupted) return {.status = Status::interrupted};
      if (!status) absence = "unfinished";
      if (status != Status::converged) result.status = Status::not_converged;
    } catch (const InputError& error) {
      absence = "failed";
      result.status = Status::not_converged;
      result.failures.push_back(fmt::format("{}: {}", name, error.what()));
    }
  }
  if (sweep.only.empty()) result.table = table.write(folder);
  return result;
}

}  // namespace ligeia
