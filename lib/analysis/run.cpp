#include "ligeia/analysis/run.hpp"

#include <algorithm>
#include <random>

#include "data/files.hpp"
#include "ligeia/core/error.hpp"
#include "ligeia/core/stopwatch.hpp"
#include "ligeia/samplers/evidence.hpp"
#include "ligeia/samplers/monitored_problem.hpp"
#include "report.hpp"
#include "results.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr Eigen::Index kAuditedDraws = 64;

/// What must not change before a run is resumed. Files may move.
Json identify(const Config& config, const Json& inputs) {
  Json analysis{{"device", config.gpu ? "cuda" : "cpu"}};
  analysis.update(config.resolved);
  Json names = analysis["model"].flatten();
  for (Json& name : names) {
    if (name.is_string() && config.checksums.contains(name)) name = config.checksums.at(name);
  }
  if (!config.checksums.empty()) analysis["model"] = names.unflatten();
  for (const auto& [key, checksum] : inputs["sha256"].items()) analysis[key] = checksum;
  return analysis;
}

/// The checkpoint to resume, if any.
std::optional<Checkpoint> find_checkpoint(const fs::path& folder, const Json& analysis,
                                          std::optional<std::uint64_t> seed, bool overwrite) {
  const fs::path file = folder / kCheckpointName;
  if (!fs::exists(file)) {
    if (!overwrite) require_unused(folder);
    return std::nullopt;
  }
  try {
    Checkpoint checkpoint = read_checkpoint(file);
    Json changes = Json::diff(Json::parse(checkpoint.analysis), analysis);
    if (seed && *seed != checkpoint.seed) changes.push_back({{"path", "/seed"}});
    if (changes.empty()) return checkpoint;
    throw InputError(
        "{} has changed since this run began; restore it, or start again with --overwrite",
        changes[0]["path"].get<std::string>().substr(1));
  } catch (const InputError& error) {
    if (overwrite) return std::nullopt;
    throw InputError("{}: {}", file.string(), error.what());
  }
}

Audit audit(SirenProblem& problem, const Eigen::MatrixXd& points) {
  const Eigen::Index count = std::min(kAuditedDraws, points.rows());
  const Eigen::VectorXd errors = problem.errors(
      points(Eigen::seqN(0, count, points.rows() / count), Eigen::placeholders::all));
  return {.refinement = problem.accuracy(),
          .differences = {errors.begin(), errors.end()},
          .spread = std::sqrt((errors.array() - errors.mean()).square().mean())};
}

/// Drives a sampler to its end, with audits, checkpoints and progress.
class Run {
 public:
  Run(const Config& config, SirenProblem& problem, Checkpoint checkpoint, fs::path file,
      const RunOptions& options)
      : config_(config),
        problem_(problem),
        monitored_(problem, options.interrupted),
        sampler_(config.sampler(monitored_, checkpoint.seed)),
        checkpoint_(std::move(checkpoint)),
        file_(std::move(file)),
        options_(options),
        earlier_seconds_(checkpoint_.seconds) {
    problem.set_accuracy(checkpoint_.refinement);
    monitored_.counts = checkpoint_.evaluations;
    if (!checkpoint_.sampler.is_null()) sampler_->load(checkpoint_.sampler);
  }

  /// Returns nothing if interrupted.
  std::optional<Samples> complete() {
    try {
      introduce();
      while (!(audit_is_due() && passes_audit() && sampler_->finished())) advance();
      // Were the process killed while it writes results, a rerun would finish from here.
      save();
      Samples samples = sampler_->samples();
      if (!samples.evidence && samples.converged) add_evidence(samples);
      return samples;
    } catch (const Interrupted&) {
      save();
      return std::nullopt;
    }
  }

  [[nodiscard]] const std::vector<Audit>& audits() const { return checkpoint_.audits; }
  [[nodiscard]] const EvaluationCounts& evaluations() const { return monitored_.counts; }
  [[nodiscard]] double seconds() const { return earlier_seconds_ + stopwatch_.seconds(); }

 private:
  void tell(const Progress& progress) const {
    if (options_.on_progress) options_.on_progress(progress);
  }

  void introduce() const {
    const Catalog& catalog = problem_.likelihood().catalog();
    tell({.status = fmt::format(
              "{} {} events, {} injections, {} parameters, seed {}",
              earlier_seconds_ > 0 ? "Resuming:" : "Sampling:", catalog.names().size(),
              catalog.injections.found.size(), config_.prior.dimension(), checkpoint_.seed),
          .notice = true});
  }

  void advance() {
    const Stopwatch round;
    sampler_->advance();
    checkpoint_.evaluations = monitored_.counts;
    round_seconds_ = round_seconds_ > 0 ? (round_seconds_ + round.seconds()) / 2 : round.seconds();
    if (since_saved_.seconds() > options_.checkpoint_seconds) save();
    const Sampler::Status status = sampler_->status();
    tell({.status = status.text, .seconds_to_go = round_seconds_ * status.rounds_to_go});
  }

  void add_evidence(Samples& samples) {
    tell({.status = "estimating the evidence", .seconds_to_go = round_seconds_});
    try {
      samples.evidence = estimate_evidence(monitored_, samples, checkpoint_.seed);
    } catch (const InputError&) {
      // Chains can climb to a region that a survey of the prior misses. Their draws still hold.
      tell({.status = "No evidence: too little of the prior is stable to measure", .notice = true});
    }
  }

  void save() {
    checkpoint_.sampler = sampler_->save();
    checkpoint_.refinement = problem_.accuracy();
    checkpoint_.seconds = seconds();
    write_checkpoint(checkpoint_, file_);
    since_saved_ = {};
  }

  /// The first audit comes as early as it can, so that little is lost if it fails.
  [[nodiscard]] bool audit_is_due() const {
    const bool audited = !audits().empty() && audits().back().refinement == problem_.accuracy();
    return sampler_->finished() || (!audited && sampler_->status().has_draws);
  }

  /// If the grids are too coarse for this posterior, refines them and drops the draws.
  bool passes_audit() {
    const double spread =
        checkpoint_.audits.emplace_back(audit(problem_, sampler_->samples().points)).spread;
    if (spread <= SirenProblem::kMaxError || !problem_.refine()) return true;
    if (!sampler_->discard_draws()) sampler_ = config_.sampler(monitored_, checkpoint_.seed);
    tell({.status = fmt::format(
              "ln L differs from the direct path's with a spread of {:.2g}: sampling again {}",
              spread,
              problem_.accuracy() == SirenProblem::kDirect ? "on that path" : "on finer grids"),
          .notice = true});
    return false;
  }

  const Config& config_;
  SirenProblem& problem_;
  MonitoredProblem monitored_;
  std::unique_ptr<Sampler> sampler_;
  Checkpoint checkpoint_;
  fs::path file_;
  const RunOptions& options_;
  double earlier_seconds_;
  double round_seconds_ = 0;
  Stopwatch stopwatch_;
  Stopwatch since_saved_;
};

std::string report(const Json& summary, const Samples& samples, const Prior& prior) {
  const auto hubble = std::ranges::find(prior.names(), "H0");
  if (hubble == prior.names().end()) return format_summary(summary);
  return format_histogram("H0 (km/s/Mpc)", samples.parameter(hubble - prior.names().begin())) +
         format_summary(summary);
}

}  // namespace

RunResult run_analysis(const Config& config, const fs::path& folder, const RunOptions& options) {
  const LoadedData data = load_described(config, options);
  SirenProblem problem = make_problem(config, data, options.threads);
  const Json& inputs = data.inputs;
  const Json analysis = identify(config, inputs);
  const OutputFolder lock(folder);
  const std::optional<std::uint64_t> seed = options.seed ? options.seed : config.seed;
  const Checkpoint start = find_checkpoint(folder, analysis, seed, options.overwrite)
                               .value_or(Checkpoint{.analysis = analysis.dump(),
                                                    .seed = seed.value_or(std::random_device()()),
                                                    .refinement = config.refinement});

  return in_context(config.file.string(), [&]() -> RunResult {
    Run run(config, problem, start, folder / kCheckpointName, options);
    const std::optional<Samples> samples = run.complete();
    if (!samples) return {};
    const Provenance provenance{samples->converged, start.seed, run.seconds(), run.evaluations(),
                                inputs};
    const Json summary = write_results(config, provenance, *samples, run.audits(), problem, folder);
    return {.status = samples->converged ? RunResult::Status::converged
                                         : RunResult::Status::not_converged,
            .summary = summary,
            .report = report(summary, *samples, config.prior)};
  });
}

}  // namespace ligeia
