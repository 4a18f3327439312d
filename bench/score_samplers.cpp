// Scores a sampler on the known targets or on a config's posterior.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdio>
#include <map>

#include "ligeia/analysis/config.hpp"
#include "ligeia/core/parallel.hpp"
#include "ligeia/core/stopwatch.hpp"
#include "ligeia/samplers/evidence.hpp"
#include "ligeia/samplers/hamiltonian.hpp"
#include "ligeia/samplers/monitored_problem.hpp"
#include "ligeia/samplers/nested.hpp"
#include "sampler/ensemble.hpp"
#include "targets.hpp"

namespace ligeia {
namespace {

using Eigen::ArrayXd;

/// To score another sampler, add it here.
std::map<std::string, SamplerFactory> samplers() {
  return {{"nested", nested_sampler()},
          {"classic", nested_sampler({.variant = NestedOptions::Variant::classic})},
          {"nuts", hamiltonian_sampler()},
          {"nuts_without_jumps", hamiltonian_sampler({.jumps = 0})},
          {"hmc", hamiltonian_sampler({.algorithm = HamiltonianOptions::Algorithm::hmc})},
          {"ensemble", sampler_factory<Ensemble>()}};
}

constexpr double kValuesPerGradient = 3;

double calls(const EvaluationCounts& counts) {
  return static_cast<double>(counts.value) +
         kValuesPerGradient * static_cast<double>(counts.gradient);
}

struct Score {
  Samples samples;
  Evidence evidence;
  double ess = 0;  ///< The least bulk ESS of any parameter.
  double calls = 0;
  double warmup_calls = 0;
  double seconds = 0;
};

Score score(Problem& problem, const SamplerFactory& factory, std::uint64_t seed) {
  const Stopwatch stopwatch;
  MonitoredProblem monitored(problem);
  const auto sampler = factory(monitored, seed);
  Score result;
  while (!sampler->finished()) {
    const double before = calls(monitored.counts);
    const bool had_draws = sampler->status().has_draws;
    sampler->advance();
    if (!had_draws && sampler->status().has_draws) result.warmup_calls = before;
  }
  result.seconds = stopwatch.seconds();
  result.calls = calls(monitored.counts);
  result.samples = sampler->samples();
  result.evidence = result.samples.evidence ? *result.samples.evidence
                                            : estimate_evidence(problem, result.samples, seed);
  result.ess = ArrayXd::NullaryExpr(problem.prior().dimension(), [&](Eigen::Index i) {
                 return result.samples.convergence(i).ess_bulk;
               }).minCoeff();
  return result;
}

double spread(const ArrayXd& values) {
  return std::sqrt((values - values.mean()).square().sum() /
                   static_cast<double>(values.size() - 1));
}

/// Prints a row. Returns whether the estimates are unbiased, with honest errors.
bool report(const std::string& name, const std::vector<Score>& scores, const KnownTarget* known) {
  const auto each = [&](const auto& quantity) -> ArrayXd {
    return ArrayXd::NullaryExpr(std::ssize(scores),
                                [&](Eigen::Index i) { return std::invoke(quantity, scores[i]); });
  };
  const ArrayXd estimates = each([](const Score& s) { return s.evidence.log_evidence.value; });
  const ArrayXd errors = each([](const Score& s) { return s.evidence.log_evidence.error; });
  const double ess = each(&Score::ess).mean();
  const double all_calls = each(&Score::calls).mean();
  const double seconds = each(&Score::seconds).mean();
  const double converged =
      each([](const Score& s) { return s.samples.converged ? 1.0 : 0.0; }).sum();
  fmt::print("{:12.12}{:5}{:7.1f}{:9.0f}{:7.0f}{:7.0f}{:8.1f}{:11.3f}{:7.3f}", name, converged,
             seconds, all_calls, ess, ess / seconds,
             (all_calls - each(&Score::warmup_calls).mean()) / kValuesPerGradient / ess,
             estimates.mean(), errors.mean());
  bool honest = converged == static_cast<double>(scores.size());
  if (known != nullptr) {
    const ArrayXd evidence_pulls = (estimates - known->log_evidence) / errors;
    const ArrayXd mean_pulls = each([&](const Score& s) {
      const Measured mean = known->measure(s.samples);
      return (mean.value - known->mean) / mean.error;
    });
    fmt::print("{:+7.2f}{:6.2f}{:+7.2f}{:6.2f}", evidence_pulls.mean(), spread(evidence_pulls),
               mean_pulls.mean(), spread(mean_pulls));
    honest &= std::abs(evidence_pulls.mean()) < 0.75 && spread(evidence_pulls) > 0.55 &&
              spread(evidence_pulls) < 1.6 && errors.maxCoeff() < 0.15 &&
              std::abs(mean_pulls.mean()) < 0.75;
  }
  fmt::print("\n");
  std::fflush(stdout);
  return honest;
}

int run(int count, char** words) {
  const std::map<std::string, SamplerFactory> choices = samplers();
  std::string sampler = "nested";
  std::vector<std::string> names;
  std::size_t seeds = 20;
  std::uint64_t first_seed = 1;
  for (const KnownTarget& target : known_targets()) names.push_back(target.name);
  CLI::App app(
      "Scores a sampler. A gradient counts as three calls; a pull is (estimate - truth) / error.");
  app.add_option("targets", names, "Names of known targets, or configs")->capture_default_str();
  app.add_option("--sampler", sampler)->check(CLI::IsMember(choices));
  app.add_option("--seeds", seeds)->check(CLI::PositiveNumber);
  app.add_option("--first-seed", first_seed);
  CLI11_PARSE(app, count, words);

  use_own_threads();
  fmt::print(
      "{:>55}{:>31}{:>13}\n{:12}{:>5}{:>7}{:>9}{:>7}{:>7}{:>8}{:>11}{:>7}{:>7}{:>6}{:>7}{:>6}\n",
      "grads", "ln Z's pull", "mean's pull", "", "done", "s", "calls", "ESS", "ESS/s", "/ESS",
      "ln Z", "error", "mean", "sd", "mean", "sd");
  std::fflush(stdout);
  bool met = true;
  for (const std::string& name : names) {
    std::vector<Score> scores(seeds);
    if (name.ends_with(".json")) {
      SirenProblem problem = load_problem(read_config(name), available_threads());
      for (std::size_t i = 0; i < seeds; ++i)
        scores[i] = score(problem, choices.at(sampler), first_seed + i);
      met &= report(std::filesystem::path(name).stem().string(), scores, nullptr);
    } else {
      KnownTarget target = known_target(name);
      parallel_for(seeds, available_threads(), [&](std::size_t i) {
        scores[i] = score(target.problem, choices.at(sampler), first_seed + i);
      });
      met &= report(name, scores, &target);
    }
  }
  return met ? 0 : 1;
}

}  // namespace
}  // namespace ligeia

int main(int count, char** words) try {
  return ligeia::run(count, words);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
