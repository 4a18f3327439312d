#include "ligeia/analysis/combine.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/counting.hpp"
#include "data/files.hpp"
#include "data/known_events.hpp"
#include "data/outside_posterior.hpp"
#include "json_input.hpp"
#include "ligeia/core/version.hpp"
#include "ligeia/samplers/weights.hpp"
#include "posterior_file.hpp"
#include "report.hpp"
#include "result_folder.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;
using Eigen::ArrayXd;
using Eigen::Index;
using Json = nlohmann::ordered_json;

constexpr double kLeastEss = 100;

struct Outside {
  Distribution posterior;
  bool log_uniform = false;
};

Distribution from_samples(const Eigen::VectorXd& samples) {
  if (samples.size() < 100 || !samples.allFinite() || samples.minCoeff() == samples.maxCoeff()) {
    throw InputError("H0 has {} samples; give at least 100 finite ones that differ",
                     samples.size());
  }
  const auto [nodes, density] = kernel_density(samples, static_cast<double>(samples.size()));
  return Distribution::tabulated({nodes.begin(), nodes.end()}, {density.begin(), density.end()});
}

Distribution from_table(const Table& table, const std::string& density) {
  const Names names{hubble_column(table), density.empty() ? "" : table.require({density})};
  Columns columns = table.read(names);
  const std::vector<double>& values = columns[names[0]];
  if (!density.empty()) return Distribution::tabulated(values, columns[names[1]]);
  if (is_grid(values)) {
    throw InputError(
        "its H0 is in order, like a grid's; name the posterior's column with --density, one of {}",
        listed(table.names));
  }
  return from_samples(Eigen::VectorXd::Map(values.data(), std::ssize(values)));
}

std::set<std::string> event_names(const nlohmann::json& summary) {
  std::set<std::string> names;
  for (const Field& event : Field(summary).at("inputs").at("events").items())
    names.insert(full_name(event.at("name").text()));
  return names;
}

Outside from_run(const fs::path& folder, const nlohmann::json& other) {
  const nlohmann::json summary = read_run_summary(folder);
  for (const std::string& name : event_names(summary)) {
    if (event_names(other).contains(name))
      throw InputError("both runs hold {:?}, which would count twice; leave it out of one", name);
  }
  if (summary["converged"] != true)
    throw InputError("the run has not converged; repeat it with a higher cap");
  const nlohmann::json prior = Field(summary).at("config").at("priors").at("H0").json();
  const bool log_uniform = prior.is_object() && Field(prior).find("log_uniform");
  if (!log_uniform && !(prior.is_array() || (prior.is_object() && Field(prior).find("uniform")))) {
    throw InputError("its prior on H0 is neither uniform nor log-uniform; run it with one that is");
  }
  return {from_samples(read_variables(folder / kPosteriorName, "posterior", {"H0"})[0].values),
          log_uniform};
}

Outside read_outside(const OutsidePosterior& source, const nlohmann::json& run) {
  if (fs::is_directory(source.path)) return from_run(source.path, run);
  if (source.prior.empty())
    throw InputError(
        "its prior on H0 cannot be known; give --prior uniform or --prior log_uniform");
  Outside outside{.log_uniform = source.prior == "log_uniform"};
  with_outside_table(source.path, [&](const Table& table) {
    outside.posterior = from_table(table, source.density);
  });
  return outside;
}

}  // namespace

RunResult combine(const fs::path& run, const OutsidePosterior& outside, const fs::path& folder,
                  bool overwrite) {
  const nlohmann::json given = read_run_summary(run);
  const Names names = parameter_names(run);
  const Index hubble = std::ranges::find(names, "H0") - names.begin();
  if (hubble == std::ssize(names))
    throw InputError("{}: H0 is fixed in this run; give it a range", run.string());
  const Outside other =
      in_context(outside.path.string(), [&] { return read_outside(outside, given); });
  std::vector<Variable> draws = read_variables(run / kPosteriorName, "posterior", names);
  const ArrayXd log_weights = draws[hubble].values.array().unaryExpr([&](double value) {
    return other.posterior.log_density(value) + (other.log_uniform ? std::log(value) : 0);
  });
  const double kept = weighted_ess(log_weights) / static_cast<double>(log_weights.size());
  if (kept == 0)
    throw InputError("{}: no draw of H0 lies in its range; check its units", outside.path.string());
  Random random{0};
  const std::vector<Index> rows = resample(log_weights, log_weights.size(), random);

  Json summary = read_ordered_summary(run);
  Json parameters;
  double least_ess = HUGE_VAL;
  for (Variable& variable : draws) {
    const Field before = Field(given).at("parameters").at(variable.name);
    variable.values = variable.values(rows, 0).eval();
    const Convergence left{kUnknown, kept * before.at("ess_bulk").number(),
                           kept * before.at("ess_tail").number()};
    parameters[variable.name] = describe_parameter(variable.values, left, before.at("unit").text());
    least_ess = std::min(least_ess, left.ess_bulk);
  }
  const bool converged = summary["converged"] == true && least_ess >= kLeastEss;
  summary = {{"format_version", kResultFormatVersion},
             {"ligeia_version", version()},
             {"converged", converged},
             {"parameters", parameters},
             {"combined",
              {{"run", fs::absolute(run).string()},
               {"outside", fs::absolute(outside.path).string()},
               {"prior", other.log_uniform ? "log_uniform" : "uniform"},
               {"range", {other.posterior.low, other.posterior.high}},
               {"kept_share_of_ess", kept}}},
             {"inputs", summary["inputs"]},
             {"config", summary["config"]}};
  for (const fs::path& source : {run, outside.path}) require_other_folder(folder, source);
  const OutputFolder lock(folder);
  if (!overwrite) require_unused(folder);
  write_posterior(
      {{"posterior", {{"chain", counting(1Z)}, {"draw", counting(std::ssize(rows))}}, draws}},
      to_text(summary), folder / kPosteriorName);
  finish_folder(folder, {kPosteriorName}, summary);
  return {.status = converged ? RunResult::Status::converged : RunResult::Status::not_converged,
          .summary = summary,
          .report = format_histogram("H0 (km/s/Mpc)", draws[hubble].values) +
                    format_combination(summary)};
}

}  // namespace ligeia
