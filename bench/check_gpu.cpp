// The C++ half of bench/gpu. It needs no library but LibTorch and CUDA's own.

#include <fmt/ranges.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "emulator/emulated_gpu.hpp"
#include "gpu_agreement.hpp"
#include "ligeia/core/parallel.hpp"
#include "ligeia/core/stopwatch.hpp"
#include "ligeia/samplers/hamiltonian.hpp"
#include "ligeia/samplers/nested.hpp"
#include "ligeia/samplers/optimiser.hpp"

namespace ligeia {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Kind = Request::Kind;
using Words = std::span<const std::string>;

constexpr Request kForce{.kind = Kind::force, .smoothing = 0.3, .penalty = 1};

bool show(const std::string& name, const Disagreement& found) {
  fmt::print("{:62} ln L {:.1e}  margins {:.1e}  gradients {:.1e}  {}{}{}\n", name,
             found.log_likelihood, found.margin, found.gradient, found.is_small() ? "ok" : "FAILED",
             found.repeats ? "" : ", not repeatable ", fmt::join(found.left_to_cpu, " "));
  std::fflush(stdout);
  return found.is_small();
}

/// The general form, and `points` prior draws of each of the first `models` models.
bool compare_models(const std::shared_ptr<Gpu>& gpu, std::size_t models, std::size_t points) {
  bool agree = show("every feature of a weight form", compare_general_form(gpu));
  agree &= show("dark sirens", compare_dark_sirens(gpu));
  const auto catalog = mock_catalog();
  const std::vector<ModelNames> all = every_model();
  for (const ModelNames& names : std::span(all).first(std::min(models, all.size()))) {
    SirenProblem on_cpu = wide_problem(names, catalog);
    SirenProblem on_gpu = moved_to(gpu, on_cpu);
    const MatrixXd draws = telling_points(on_cpu, points);
    Disagreement found;
    for (const Request& request : {Request{}, kForce, Request{.kind = Kind::gradients}}) {
      compare(on_gpu, on_cpu, draws, request, found);
    }
    agree &= show(
        fmt::format("{} {} {} {}", names.mass, names.secondary, names.cosmology, names.propagation),
        found);
  }
  return agree;
}

/// The greatest gap between two runs' means, in standard errors.
double greatest_pull(const Samples& a, const Samples& b) {
  double greatest = 0;
  for (Index i = 0; i < a.points.cols(); ++i) {
    const Eigen::ArrayXd values = a.points.col(i);
    const double error = std::sqrt((values - values.mean()).square().mean() *
                                   (1 / a.convergence(i).ess_bulk + 1 / b.convergence(i).ess_bulk));
    widen(greatest, values.mean() / error, b.points.col(i).mean() / error);
  }
  return greatest;
}

SirenProblem make_problem(const Model& model, const Values& truth,
                          const std::shared_ptr<const Catalog>& catalog, double range) {
  PriorDefinition definition;
  for (const auto& [name, value] : truth) {
    definition.free.push_back({name, {.low = (1 - range) * value, .high = (1 + range) * value}});
  }
  const Prior prior(definition);
  return {Likelihood({model, prior.names()}, catalog, {.threads = available_threads()}), prior, {}};
}

/// Holds each sampler and the fit, on a mock, to nested sampling on the CPU.
bool sample_posterior(const std::shared_ptr<Gpu>& gpu) {
  SirenProblem on_cpu = make_problem(mock_model(), mock_truth(), mock_catalog(), 0.3);
  SirenProblem on_gpu = moved_to(gpu, on_cpu);
  const SamplerRun reference = sample(on_cpu, nested_sampler(), 1);
  const auto run = [&](const std::string& name, const SamplerFactory& sampler, bool& agree) {
    const SamplerRun result = sample(on_gpu, sampler, 2);
    const double pull = greatest_pull(reference.samples, result.samples);
    fmt::print("{:7} {:5.1f} s  converged: {}  means within {:.1f} standard errors of the CPU's\n",
               name, result.seconds, result.samples.converged, pull);
    std::fflush(stdout);
    agree &= result.samples.converged && pull < 4;
    return result.samples;
  };
  bool agree = true;
  const Samples nuts = run("NUTS", hamiltonian_sampler(), agree);
  const bool repeats = run("again", hamiltonian_sampler(), agree).points == nuts.points;
  run("HMC", hamiltonian_sampler({.algorithm = HamiltonianOptions::Algorithm::hmc}), agree);
  const Measured got =
      run("nested", nested_sampler(), agree).evidence.value_or(Evidence()).log_evidence;
  const Measured expected = reference.samples.evidence.value_or(Evidence()).log_evidence;
  const auto best = [](Problem& problem) {
    return find_optima(problem, Objective::likelihood, 16, 1).at(0).value;
  };
  const double gap = best(on_gpu) - best(on_cpu);
  fmt::print("a seed repeats: {}; ln Z {:.4f} +- {:.4f}, on the CPU {:.4f} +- {:.4f} in {:.1f} s\n",
             repeats, got.value, got.error, expected.value, expected.error, reference.seconds);
  fmt::print("the best fit's ln L is {:+.4f} from the CPU's; flows ran on {}\n", gap,
             on_gpu.tensor_device());
  return agree && repeats && std::abs(gap) < 0.1 &&
         std::abs(got.value - expected.value) < 4 * std::hypot(got.error, expected.error);
}

/// Reads float64 values: the number of events, their samples each, the found and the generated
/// injections, and then four columns of each group. Sizes are raised by repetition.
Catalog read_plain(const std::string& file, std::size_t events, std::size_t samples,
                   std::size_t injections) {
  std::ifstream stream(file, std::ios::binary);
  stream.exceptions(std::ios::failbit);
  const auto read = [&](double count, std::size_t wanted) {
    std::vector<double> values(static_cast<std::size_t>(count));
    const std::size_t given = values.size();
    stream.read(reinterpret_cast<char*>(values.data()), std::ssize(values) * 8);
    values.resize(wanted);
    for (std::size_t i = given; i < wanted; ++i) values[i] = values[i - given];
    return values;
  };
  const auto read_group = [&](double count, std::size_t wanted) {
    return MergerSamples{read(count, wanted), read(count, wanted), read(count, wanted),
                         read(count, wanted)};
  };
  const std::vector<double> sizes = read(4, 4);
  const auto given = static_cast<std::size_t>(sizes[0]);
  Catalog catalog;
  for (std::size_t i = 0; i < events; ++i) {
    catalog.events.push_back(i < given ? Event{"", read_group(sizes[1], samples)}
                                       : catalog.events[i - given]);
  }
  catalog.injections = {read_group(sizes[2], injections),
                        sizes[3] * static_cast<double>(injections) / sizes[2]};
  return catalog;
}

double median_seconds(Problem& problem, const MatrixXd& points, const Request& request) {
  Eigen::VectorXd times(30);
  for (double& time : times) {
    const Stopwatch stopwatch;
    problem.evaluate(points, request);
    time = stopwatch.seconds();
  }
  return quantile(times, 0.5);
}

/// Takes a catalogue, its true parameters, three sizes and any number of batch sizes.
bool time_catalog(const std::shared_ptr<Gpu>& gpu, Words words) {
  const auto size = [&](std::size_t i) { return std::stoul(words[i]); };
  SirenProblem on_cpu = make_problem(
      make_model({.mass = "3spl", .secondary = "gaussian_ratio"}),
      nlohmann::json::parse(std::ifstream(words[1])),
      std::make_shared<const Catalog>(read_plain(words[0], size(2), size(3), size(4))), 0.01);
  SirenProblem on_gpu = moved_to(gpu, on_cpu);
  const Stopwatch first_call;
  on_gpu.evaluate(prior_draws(on_gpu.prior(), 1), kForce);
  nlohmann::json report{{"first_call_seconds", first_call.seconds()}};
  for (std::size_t i = 5; i < words.size(); ++i) {
    const MatrixXd points = prior_draws(on_gpu.prior(), static_cast<Index>(size(i)));
    report[words[i]] = {{"value_seconds", median_seconds(on_gpu, points, {})},
                        {"gradient_seconds", median_seconds(on_gpu, points, kForce)}};
  }
  Disagreement found;
  compare(on_gpu, on_cpu, prior_draws(on_gpu.prior(), 8), kForce, found);
  report["log_likelihood_gap"] = found.log_likelihood;
  report["gradient_gap"] = found.gradient;
  fmt::print("{}\n", report.dump());
  return found.is_small();
}

/// Takes a device (cuda, emulator or cpu), a task and its arguments.
bool check(Words words) {
  use_own_threads();
  const auto emulator = std::make_shared<EmulatedGpu>();
  emulator->spills = [](const std::string& source) {
    if (!spills_on_real_cards(source)) return false;
    fmt::print("  a source of the next row spills with {}\n", source.substr(0, source.find('\n')));
    return true;
  };
  std::shared_ptr<Gpu> gpu;
  if (words[0] == "cuda") gpu = open_gpu();
  if (words[0] == "emulator") gpu = emulator;
  if (words[1] == "sample") return sample_posterior(gpu);
  if (words[1] == "time") return time_catalog(gpu, words.subspan(2));
  const bool agree = compare_models(gpu, std::stoul(words[2]), std::stoul(words[3]));
  if (gpu == emulator) {
    fmt::print(
        "{} sources compiled for sm_80 and sm_90, after {} tries with too few registers; "
        "{} of them spill\n",
        emulator->loaded.load(), emulator->refused.load(), emulator->spilling.load());
  }
  return agree && emulator->spilling == 0;
}

}  // namespace
}  // namespace ligeia

int main(int count, char** words) {
  try {
    if (count < 3) throw std::invalid_argument("this program is run by bench/gpu");
    return ligeia::check(std::vector<std::string>(words + 1, words + count)) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
