#include "ligeia/analysis/run.hpp"

#include <chrono>
#include <random>

#include "data/files.hpp"
#include "ligeia/core/error.hpp"
#include "report.hpp"
#include "results.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr const char* kCheckpointName = "checkpoint.bin";
constexpr Eigen::Index kAuditedDraws = 64;
constexpr double kMaxAuditSpread = 0.05;
/// The first audit comes this many transitions after warm-up, so that little is lost if it fails.
constexpr int kEarlyAudit = 50;

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// The event files and then the injections.
Json describe_inputs(const Config& config) {
  std::vector<fs::path> files = config.event_files;
  files.push_back(config.injection_file);
  Json inputs = Json::array();
  for (const fs::path& file : files) {
    inputs.push_back({{"path", fs::absolute(file).string()}, {"sha256", checksum(file)}});
  }
  return inputs;
}

/// What must not change before a run is resumed. Files may move.
Json identify(const Config& config, const Json& inputs) {
  Json analysis = config.resolved;
  for (std::size_t i = 0; i + 1 < inputs.size(); ++i) analysis["events"][i] = inputs[i]["sha256"];
  analysis["injections"] = inputs.back()["sha256"];
  return analysis;
}

/// The checkpoint to resume, if any.
std::optional<Checkpoint> find_checkpoint(const fs::path& folder, const Json& analysis,
                                          std::optional<std::uint64_t> seed, bool overwrite) {
  const fs::path file = folder / kCheckpointName;
  if (!fs::exists(file)) {
    if (overwrite || !(fs::exists(folder / kSummaryName) || fs::exists(folder / kPosteriorName))) {
      return std::nullopt;
    }
    throw InputError("{}: it holds a finished run; choose another folder, or add --overwrite",
                     folder.string());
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

Audit audit(SirenProblem& problem, const HamiltonianState& state) {
  const Eigen::MatrixXd points = state.points();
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
  Run(SirenProblem& problem, HamiltonianSampler sampler, Checkpoint checkpoint, fs::path file,
      const RunOptions& options)
      : problem_(problem),
        sampler_(std::move(sampler)),
        checkpoint_(std::move(checkpoint)),
        file_(std::move(file)),
        options_(options),
        earlier_seconds_(checkpoint_.seconds) {}

  /// Returns false if interrupted.
  bool complete(int warmup) {
    for (Stopwatch since_saved;;) {
      if (audit_is_due() && passes_audit() && sampler_.finished()) return true;
      if (sampler_.finished()) {
        throw InputError(
            "a chain kept no draws in sampler.max_transitions; raise that, or loosen the stability "
            "rule");
      }
      const int before = sampler_.state().transitions;
      const Stopwatch round;
      const bool advanced = sampler_.advance(options_.interrupted);
      const double seconds_each = round.seconds() / (sampler_.state().transitions - before);
      if (!advanced || since_saved.seconds() > options_.checkpoint_seconds) {
        write_checkpoint(checkpoint(), file_);
        since_saved = {};
      }
      if (!advanced) return false;
      tell(
          {.status = status(warmup), .seconds_to_go = seconds_each * sampler_.transitions_to_go()});
    }
  }

  const Checkpoint& checkpoint() {
    checkpoint_.sampler = sampler_.state();
    checkpoint_.refinement = problem_.accuracy();
    checkpoint_.seconds = earlier_seconds_ + stopwatch_.seconds();
    return checkpoint_;
  }

  [[nodiscard]] bool converged() const { return sampler_.converged(); }

  void tell(const Progress& progress) const {
    if (options_.on_progress) options_.on_progress(progress);
  }

 private:
  [[nodiscard]] bool audit_is_due() const {
    const HamiltonianState& state = sampler_.state();
    const bool audited =
        !checkpoint_.audits.empty() && checkpoint_.audits.back().refinement == problem_.accuracy();
    return state.draw_count() > 0 &&
           (sampler_.finished() ||
            (!audited && state.transitions >= state.first_kept + kEarlyAudit));
  }

  /// If the grids are too coarse for this posterior, refines them and drops the draws.
  bool passes_audit() {
    const double spread = checkpoint_.audits.emplace_back(audit(problem_, sampler_.state())).spread;
    if (spread <= kMaxAuditSpread || problem_.accuracy() == SirenProblem::kDirect) return true;
    problem_.set_accuracy(problem_.accuracy() + 1);
    sampler_.discard_draws();
    tell({.status = fmt::format(
              "ln L differs from the direct path's with a spread of {:.2g}: sampling again {}",
              spread,
              problem_.accuracy() == SirenProblem::kDirect ? "on that path" : "on finer grids"),
          .notice = true});
    return false;
  }

  [[nodiscard]] std::string status(int warmup) const {
    const HamiltonianState& state = sampler_.state();
    if (state.transitions <= warmup) return fmt::format("warm-up {}/{}", state.transitions, warmup);
    std::string text = fmt::format("{} draws a chain", state.draw_count());
    if (state.checked_draws == 0) return text;
    return fmt::format("{}, least ESS {:.0f}, worst R-hat {:.3f}", text,
                       std::min(state.worst.ess_bulk, state.worst.ess_tail), state.worst.r_hat);
  }

  SirenProblem& problem_;
  HamiltonianSampler sampler_;
  Checkpoint checkpoint_;
  fs::path file_;
  const RunOptions& options_;
  double earlier_seconds_;
  Stopwatch stopwatch_;
};

std::string report(const Json& summary, const HamiltonianState& state, const Prior& prior) {
  const auto hubble = std::ranges::find(prior.names(), "H0");
  if (hubble == prior.names().end()) return format_summary(summary);
  return format_histogram("H0 (km/s/Mpc)", state.parameter(hubble - prior.names().begin())) +
         format_summary(summary);
}

}  // namespace

RunResult run_analysis(const Config& config, const fs::path& folder, const RunOptions& options) {
  SirenProblem problem = load_problem(config, options.threads);
  const Json inputs = describe_inputs(config);
  const Json analysis = identify(config, inputs);
  const OutputFolder lock(folder);
  const std::optional<std::uint64_t> seed = options.seed ? options.seed : config.seed;
  const std::optional<Checkpoint> earlier =
      find_checkpoint(folder, analysis, seed, options.overwrite);
  const Checkpoint start =
      earlier.value_or(Checkpoint{.analysis = analysis.dump(),
                                  .seed = seed.value_or(std::random_device()()),
                                  .refinement = config.refinement});
  problem.set_accuracy(start.refinement);
  HamiltonianOptions settings = config.sampler;
  settings.seed = start.seed;

  return in_context(config.file.string(), [&]() -> RunResult {
    Run run(problem,
            earlier ? HamiltonianSampler(problem, settings, start.sampler)
                    : HamiltonianSampler(problem, settings),
            start, folder / kCheckpointName, options);
    const Catalog& catalog = problem.likelihood().catalog();
    run.tell({.status = fmt::format("{} {} events, {} injections, {} parameters, seed {}",
                                    earlier ? "Resuming:" : "Sampling:", catalog.events.size(),
                                    catalog.injections.found.size(), config.prior.dimension(),
                                    start.seed),
              .notice = true});
    if (!run.complete(settings.warmup)) return {};
    // Were the process killed between the two result files, a rerun would finish from here.
    const Checkpoint& end = run.checkpoint();
    write_checkpoint(end, folder / kCheckpointName);
    const Json summary = write_results(config, inputs, end, run.converged(), problem, folder);
    fs::remove(folder / kCheckpointName);
    return {
        .status = run.converged() ? RunResult::Status::converged : RunResult::Status::not_converged,
        .summary = summary,
        .report = report(summary, end.sampler, config.prior)};
  });
}

}  // namespace ligeia
