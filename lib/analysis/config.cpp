#include "ligeia/analysis/config.hpp"

#include <limits>

#include "data_config.hpp"
#include "ligeia/samplers/hamiltonian.hpp"
#include "ligeia/samplers/nested.hpp"
#include "population_config.hpp"
#include "prior_config.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

/// A GPU steps this many chains in about the time of one.
constexpr int kGpuChains = 16;

/// Reads an object of optional settings, records their values, and refuses any other key.
class Settings {
 public:
  Settings(const Field& config, const std::string& section, Json& resolved)
      : field_(config.find(section).value_or(Field(empty_))), resolved_(resolved[section]) {}
  Settings(const Settings&) = delete;
  Settings& operator=(const Settings&) = delete;
  ~Settings() = default;

  /// The index of one of `choices`, of which the first is the default.
  std::size_t choose(const std::string& key, const std::vector<std::string>& choices) {
    const auto given = take(key);
    const std::size_t index = given ? given->choice(choices) : 0;
    resolved_[key] = choices[index];
    return index;
  }
  void read(const std::string& key, double& value) {
    if (const auto given = take(key)) value = given->positive();
    resolved_[key] = value;
  }
  void read(const std::string& key, int& value, int most = std::numeric_limits<int>::max()) {
    if (const auto given = take(key)) value = static_cast<int>(given->whole(0, most));
    resolved_[key] = value;
  }
  void refuse_others() const { field_.allow_only(keys_); }

 private:
  std::optional<Field> take(const std::string& key) { return field_.find(keys_.emplace_back(key)); }

  nlohmann::json empty_ = nlohmann::json::object();
  Field field_;
  Json& resolved_;
  std::vector<std::string> keys_;
};

Stability read_stability(const Field& config, Json& resolved) {
  using Rule = Stability::Rule;
  Settings settings(config, "stability", resolved);
  Stability stability{.rule = static_cast<Rule>(settings.choose(
                          "rule", {"variance", "effective_samples", "penalty", "none"}))};
  if (stability.rule == Rule::variance || stability.rule == Rule::penalty) {
    settings.read("max_variance", stability.max_variance);
  }
  if (stability.rule == Rule::penalty) settings.read("strength", stability.strength);
  if (stability.rule == Rule::effective_samples) {
    settings.read("min_event_samples", stability.min_event_samples);
    settings.read("min_injections_per_event", stability.min_injections_per_event);
  }
  settings.refuse_others();
  return stability;
}

SamplerFactory read_hamiltonian(Settings& settings, HamiltonianOptions::Algorithm algorithm,
                                bool on_gpu) {
  HamiltonianOptions options{.algorithm = algorithm};
  if (on_gpu) options.chains = kGpuChains;
  settings.read("chains", options.chains);
  settings.read("warmup", options.warmup);
  settings.read("min_ess", options.min_ess);
  settings.read("max_r_hat", options.max_r_hat);
  settings.read("max_transitions", options.max_transitions);
  settings.read("target_acceptance", options.target_acceptance);
  settings.read("max_depth", options.max_depth);
  settings.read("jumps", options.jumps);
  if (algorithm == HamiltonianOptions::Algorithm::hmc)
    settings.read("path_length", options.path_length);
  settings.refuse_others();
  return in_context("sampler", [&] { return hamiltonian_sampler(options); });
}

SamplerFactory read_nested(Settings& settings) {
  using Variant = NestedOptions::Variant;
  NestedOptions options{
      .variant = static_cast<Variant>(settings.choose("variant", {"importance", "classic"}))};
  settings.read("live_points", options.live_points);
  settings.read("dlogz", options.dlogz);
  if (options.variant == Variant::importance) settings.read("min_ess", options.min_ess);
  settings.read("max_evaluations", options.max_evaluations);
  settings.refuse_others();
  return in_context("sampler", [&] { return nested_sampler(options); });
}

SamplerFactory read_sampler(const Field& config, Json& resolved, bool on_gpu) {
  Settings settings(config, "sampler", resolved);
  const std::size_t name = settings.choose("name", {"nuts", "hmc", "nested"});
  return name == 2
             ? read_nested(settings)
             : read_hamiltonian(settings, static_cast<HamiltonianOptions::Algorithm>(name), on_gpu);
}

int read_refinement(const Field& config, Json& resolved) {
  Settings settings(config, "grids", resolved);
  int refinement = 0;
  settings.read("refinement", refinement, SirenProblem::kDirect);
  settings.refuse_others();
  return refinement;
}

void check_keys(const Field& root) {
  root.allow_only({"events", "injections", "threshold", "counterparts", "model", "priors",
                   "constraints", "stability", "sampler", "grids", "seed"});
}

Config interpret(const Field& root, const fs::path& file, const std::shared_ptr<Gpu>& gpu) {
  check_keys(root);
  Json resolved;
  DataSources data = read_sources(root, file.parent_path(), resolved);
  const bool with_population = !data.injections.empty();
  const nlohmann::json usual = nlohmann::json::object();
  const Model model =
      read_model(with_population ? root.at("model") : root.find("model").value_or(Field(usual)),
                 resolved, with_population);
  data.spins = model.has_spins();
  const PriorDefinition definition = read_priors(root, model, file.parent_path(), resolved);
  const Prior prior = in_context("priors", [&] { return Prior(definition); });
  Config config{.file = file,
                .data = data,
                .population = {.model = model, .free = prior.names(), .fixed = definition.fixed},
                .prior = prior,
                .stability = read_stability(root, resolved),
                .sampler = read_sampler(root, resolved, gpu != nullptr),
                .refinement = read_refinement(root, resolved),
                .resolved = resolved,
                .gpu = gpu};
  if (const auto seed = root.find("seed")) {
    config.seed = seed->whole(0, std::numeric_limits<std::uint64_t>::max());
  }
  return config;
}

}  // namespace

Config read_config(const fs::path& file, const std::shared_ptr<Gpu>& gpu) {
  return in_context(file.string(), [&] { return interpret(Field(read_json(file)), file, gpu); });
}

DataSources read_data_config(const fs::path& file) {
  return in_context(file.string(), [&] {
    const nlohmann::json content = read_json(file);
    check_keys(Field(content));
    Json resolved;
    return read_sources(Field(content), file.parent_path(), resolved);
  });
}

SirenProblem load_problem(const Config& config, int threads) {
  return make_problem(config, load_data(config.data), threads);
}

SirenProblem make_problem(const Config& config, const LoadedData& data, int threads) {
  SirenProblem problem(
      Likelihood(config.population, data.catalog, {.threads = threads, .gpu = config.gpu}),
      config.prior, config.stability);
  problem.set_accuracy(config.refinement);
  return problem;
}

}  // namespace ligeia
