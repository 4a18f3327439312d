#include "ligeia/analysis/run.hpp"

#include <random>
#include <utility>

#include "data/files.hpp"
#include "ligeia/core/error.hpp"
#include "ligeia/core/stopwatch.hpp"
#include "ligeia/samplers/monitored_problem.hpp"
#include "results.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

/// Enough to warn of coarse grids. The audit that a result must pass is the last.
constexpr Eigen::Index kEarlyAuditedDraws = 16;
constexpr double kLeastUpheldShare = 0.6;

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
    auto change = first_change(Json::parse(checkpoint.analysis), analysis);
    if (!change && seed && *seed != checkpoint.seed) change = "seed";
    if (!change) return checkpoint;
    throw InputError(
        "{} has changed since this run began; restore it, or start again with --overwrite",
        *change);
  } catch (const InputError& error) {
    if (overwrite) return std::nullopt;
    throw InputError("{}: {}", file.string(), error.what());
  }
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
    problem.set_thinning(checkpoint_.thinning);
    monitored_.counts = checkpoint_.evaluations;
    if (!checkpoint_.sampler.is_null()) sampler_->load(checkpoint_.sampler);
  }

  /// Returns nothing if interrupted.
  std::optional<Samples> complete(const Json& inputs) {
    try {
      introduce(inputs);
      for (bool first = true; !(audit_is_due() && passes_audit() && sampler_->finished());) {
        if (!std::exchange(first, false) && options_.out_of_time && options_.out_of_time())
          throw Interrupted();
        advance();
      }
      // Were the process killed while it writes results, a rerun would finish from here.
      save();
      Samples samples = sampler_->samples();
      if (!samples.evidence && samples.converged)
        add_evidence(monitored_, samples, checkpoint_.seed, options_);
      correct_evidence(samples, audits().back());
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
  void introduce(const Json& inputs) const {
    options_.tell({.status = fmt::format(
                       "{} {} events, {} injections, {} parameters, seed {}",
                       earlier_seconds_ > 0 ? "Resuming:" : "Sampling:", inputs["events"].size(),
                       inputs.value("/injections/found"_json_pointer, std::size_t{0}),
                       config_.prior.dimension(), checkpoint_.seed),
                   .notice = true});
    const int chains = config_.resolved["sampler"].value("chains", 0);
    if (const int ranks = config_.ranks ? config_.ranks->place().count : 1; chains % ranks != 0) {
      options_.tell(
          {.status = fmt::format("{} chains leave some of {} ranks idle; a multiple of {} "
                                 "as sampler.chains uses them all",
                                 chains, ranks, ranks),
           .notice = true});
    }
  }

  void advance() {
    const Stopwatch round;
    sampler_->advance();
    checkpoint_.evaluations = monitored_.counts;
    if (sampler_->status().upheld_share < kLeastUpheldShare && !problem_.is_sharded()) thin_less();
    round_seconds_ = round_seconds_ > 0 ? (round_seconds_ + round.seconds()) / 2 : round.seconds();
    if (since_saved_.seconds() > options_.checkpoint_seconds) save();
    const Sampler::Status status = sampler_->status();
    options_.tell({.status = status.text, .seconds_to_go = round_seconds_ * status.rounds_to_go});
  }

  /// The draws are exact either way, but chains that are so often held back mix slowly.
  void thin_less() {
    const double share = sampler_->status().upheld_share;
    problem_.set_thinning(std::max(1, problem_.thinning() / 3));
    sample_again();
    options_.tell({.status = fmt::format("The whole catalogue upholds {:.0f}% of the moves by the "
                                         "thinned one: sampling again, on 1 sample in {}",
                                         100 * share, problem_.thinning()),
                   .notice = true});
  }

  void sample_again() {
    if (!sampler_->discard_draws()) sampler_ = config_.sampler(monitored_, checkpoint_.seed);
  }

  void save() {
    checkpoint_.sampler = sampler_->save();
    checkpoint_.refinement = problem_.accuracy();
    checkpoint_.thinning = problem_.thinning();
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
    const Audit& last = checkpoint_.audits.emplace_back(
        audit(problem_, sampler_->samples().points,
              sampler_->finished() ? kAuditedDraws : kEarlyAuditedDraws));
    // Both paths are then at minus infinity, which no grid would mend.
    if (std::ranges::any_of(last.differences, [](double gap) { return std::isnan(gap); }))
      throw std::runtime_error("the sampler returned draws at which the likelihood is zero or NaN");
    const double spread = last.spread;
    if (spread <= SirenProblem::kMaxError || !problem_.refine()) return true;
    sample_again();
    options_.tell(
        {.status = fmt::format(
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

}  // namespace

RunResult run_analysis(const Config& config, const fs::path& folder, const RunOptions& options) {
  const LoadedData data = load_described(config, options);
  SirenProblem problem = make_problem(config, data, options.threads);
  const Json& inputs = data.inputs;
  Json analysis = identify(config.resolved, config.checksums, inputs);
  analysis["device"] = config.gpu ? "cuda" : "cpu";
  if (config.sharded) analysis["--shard"] = true;
  const OutputFolder lock(folder);
  const std::optional<std::uint64_t> seed = options.seed ? options.seed : config.seed;
  const Checkpoint start = find_checkpoint(folder, analysis, seed, options.overwrite)
                               .value_or(Checkpoint{.analysis = analysis.dump(),
                                                    .seed = seed.value_or(std::random_device()()),
                                                    .refinement = config.refinement,
                                                    .thinning = problem.thinning()});

  return in_context(config.file.string(), [&]() -> RunResult {
    Run run(config, problem, start, folder / kCheckpointName, options);
    const std::optional<Samples> samples = run.complete(inputs);
    if (!samples) return {};
    const Provenance provenance{samples->converged, start.seed, run.seconds(), run.evaluations(),
                                inputs};
    return write_results(config, provenance, *samples, run.audits(), problem, folder);
  });
}

}  // namespace ligeia
