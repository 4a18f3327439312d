#include <numeric>
#include <set>

#include "data/files.hpp"
#include "draw_tensors.hpp"
#include "finished_run.hpp"
#include "ligeia/analysis/reuse.hpp"
#include "ligeia/samplers/evidence.hpp"
#include "ligeia/samplers/hamiltonian.hpp"
#include "ligeia/samplers/monitored_problem.hpp"
#include "posterior_file.hpp"
#include "results.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;
using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Json = nlohmann::ordered_json;
using Runs = std::vector<FinishedRun>;

template <class Measure>
ArrayXd collect(const Runs& runs, const Measure& measure) {
  return ArrayXd::NullaryExpr(std::ssize(runs),
                              [&](Index i) { return static_cast<double>(measure(runs[i])); });
}

std::set<std::uint64_t> require_independent(const Runs& runs) {
  std::set<std::uint64_t> seeds;
  for (const FinishedRun& run : runs) {
    in_context(run.folder.string(), [&] {
      if (run.summary.contains("reweighted"))
        throw InputError("it is reweighted; merge the runs first, and then reweight them");
      if (const auto change = first_change(identify(runs[0].summary), identify(run.summary))) {
        throw InputError("its {} differs from that of {}; only runs of one config merge", *change,
                         runs[0].folder.string());
      }
      for (const std::uint64_t seed :
           run.summary.value(Json::json_pointer("/merged/seeds"), std::vector{run.seed})) {
        if (!seeds.insert(seed).second)
          throw InputError("its seed {} is another run's too, so its draws are copies", seed);
      }
    });
  }
  return seeds;
}

/// Every chain is thinned evenly to the length of the shortest. `values` gives a run's, by rows.
template <class Values>
MatrixXd stack(const Runs& runs, const Values& values) {
  const auto length = [](const FinishedRun& run) {
    return run.samples.points.rows() / run.samples.chains;
  };
  const auto shortest = static_cast<Index>(collect(runs, length).minCoeff());
  MatrixXd all;
  for (const FinishedRun& run : runs) {
    const MatrixXd own = values(run);
    for (Index chain = 0; chain < run.samples.chains; ++chain) {
      all.conservativeResize(all.rows() + shortest, own.cols());
      all.bottomRows(shortest) = own.middleRows(chain * length(run), length(run))(
          evenly_spaced(length(run), shortest), Eigen::placeholders::all);
    }
  }
  return all;
}

/// The weighted mean. Its error grows if the values scatter more than theirs allow.
Measured average(const Runs& runs, Measured Evidence::* which) {
  const auto part = [&](double Measured::* field) {
    return collect(runs, [&](const FinishedRun& run) {
      return run.samples.evidence.value_or(Evidence()).*which.*field;
    });
  };
  const ArrayXd values = part(&Measured::value);
  const ArrayXd weights = part(&Measured::error).max(1e-100).square().inverse();
  const double mean = values[0] + (weights * (values - values[0])).sum() / weights.sum();
  const double scatter =
      (weights * (values - mean).square()).sum() / static_cast<double>(values.size() - 1);
  return {mean, std::sqrt(std::max(scatter, 1.0) / weights.sum())};
}

Json join_diagnostics(const Runs& runs) {
  const Json& first = runs[0].summary.at("sampler");
  Json joined = Json::object();
  const auto join = [&](std::initializer_list<const char*> keys, const auto& fold) {
    for (const char* key : keys) {
      if (!first.contains(key) || !first[key].is_number()) continue;
      joined[key] = fold(collect(runs, [&](const FinishedRun& run) {
        const Json value = run.summary.at("sampler").value(key, Json());
        return value.is_number() ? value.get<double>() : kUnknown;
      }));
    }
  };
  join({"divergences", "draws_at_max_depth", "posterior_proposals", "weighted_ess"},
       [](const ArrayXd& all) { return all.sum(); });
  join({"transitions", "discarded_share", "jumped_share"},
       [](const ArrayXd& all) { return all.mean(); });
  join({"pareto_k", "truncated_share"}, [](const ArrayXd& all) { return all.maxCoeff(); });
  join({"insertion_p_value", "insertion_p_value_rolling"},
       [](const ArrayXd& all) { return all.minCoeff(); });
  for (const FinishedRun& run : runs) {
    for (const Json& one : run.summary.at("sampler").value("e_bfmi", Json::array()))
      joined["e_bfmi"].push_back(one.is_number() ? one.get<double>() : kUnknown);
  }
  return joined;
}

Samples join_samples(const Runs& runs) {
  Samples samples{
      .points = stack(runs, [](const FinishedRun& run) { return run.samples.points; }),
      .chains = static_cast<Index>(
          collect(runs, [](const FinishedRun& run) { return run.samples.chains; }).sum()),
      .diagnostics = join_diagnostics(runs)};
  if (samples.diagnostics.contains("e_bfmi")) {
    for (const char* name :
         {"energy", "diverging", "acceptance_rate", "step_size", "tree_depth", "n_steps"}) {
      samples.statistics[name] = stack(runs, [&](const FinishedRun& run) {
        return read_variables(run.folder / kPosteriorName, "sample_stats", {name})[0].values;
      });
    }
  }
  if (runs[0].samples.resampled_ess) {
    // Each chain has the same weight, and no more effective draws than it is long.
    const auto length =
        static_cast<double>(samples.points.rows()) / static_cast<double>(samples.chains);
    const ArrayXd inverses = collect(runs, [&](const FinishedRun& run) {
      const auto chains = static_cast<double>(run.samples.chains);
      return chains / std::min(run.samples.least_ess() / chains, length);
    });
    samples.resampled_ess = std::pow(samples.chains, 2) / inverses.sum();
  }
  if (std::ranges::all_of(runs, [](const FinishedRun& run) { return !!run.samples.evidence; })) {
    samples.evidence = {average(runs, &Evidence::log_evidence),
                        average(runs, &Evidence::stable_fraction)};
  }
  return samples;
}

/// Chains meet the config's criteria together. Other draws must have converged one by one, and
/// must agree. Returns the greatest R-hat.
double judge(Samples& samples, const Runs& runs, const Json& sampler) {
  const HamiltonianOptions usual;
  samples.converged =
      !samples.resampled_ess ||
      std::ranges::all_of(runs, [](const FinishedRun& run) { return run.samples.converged; });
  double greatest = 0;
  for (Index i = 0; i < samples.points.cols(); ++i) {
    const Convergence found = diagnose(samples.parameter(i));
    greatest = std::max(greatest, found.r_hat);
    samples.converged &= found.r_hat < sampler.value("max_r_hat", usual.max_r_hat) &&
                         (samples.resampled_ess || std::min(found.ess_bulk, found.ess_tail) >=
                                                       sampler.value("min_ess", usual.min_ess));
  }
  return greatest;
}

}  // namespace

RunResult merge(const std::vector<ConfigSource>& sources, const fs::path& folder,
                const RunOptions& options, const std::shared_ptr<Gpu>& gpu) {
  if (sources.size() < 2) throw InputError("there is nothing to merge; name two runs or more");
  Runs runs;
  for (const ConfigSource& source : sources) {
    runs.emplace_back(source.file);
    require_other_folder(folder, source.file);
  }
  const std::set<std::uint64_t> seeds = require_independent(runs);
  Config config = runs[0].reopen(sources[0], gpu);
  Provenance provenance{.seed = runs[0].seed, .inputs = config.load().inputs};
  for (const FinishedRun& run : runs) {
    config.refinement = std::max(config.refinement, run.refinement);
    provenance.seconds += run.seconds;
    provenance.evaluations.value += run.evaluations.value;
    provenance.evaluations.gradient += run.evaluations.gradient;
    provenance.evaluations.not_a_number += run.evaluations.not_a_number;
    provenance.origin["merged"]["runs"].push_back(fs::absolute(run.folder).string());
  }
  const OutputFolder lock(folder);
  if (!options.overwrite) require_unused(folder);

  Samples samples = join_samples(runs);
  provenance.origin["merged"]["seeds"] = seeds;
  provenance.origin["merged"]["r_hat"] = judge(samples, runs, config.resolved["sampler"]);
  provenance.converged = samples.converged;
  SirenProblem problem = load_problem(config, options.threads);
  const Audit checked = audit(problem, samples.points);
  if (!samples.evidence && samples.converged) {
    MonitoredProblem monitored(problem, options.interrupted);
    try {
      add_evidence(monitored, samples, provenance.seed, options);
    } catch (const Interrupted&) {
      return {};
    }
    correct_evidence(samples, checked);
  }
  return write_results(config, provenance, samples, {checked}, problem, folder);
}

}  // namespace ligeia
