#include "ligeia/analysis/config.hpp"

#include "data_config.hpp"
#include "galaxies/prior_file.hpp"
#include "ligeia/core/version.hpp"
#include "ligeia/samplers/hamiltonian.hpp"
#include "ligeia/samplers/nested.hpp"
#include "population_config.hpp"
#include "prior_config.hpp"
#include "settings.hpp"
#include "shard.hpp"
#include "summary_file.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

/// A GPU steps this many chains in about the time of one.
constexpr int kGpuChains = 16;
constexpr int kShardThinning = 32;
constexpr int kMaxThinning = 10'000;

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

void read_grids(const Field& root, Config& config) {
  Settings settings(root, "grids", config.resolved);
  settings.read("refinement", config.refinement, SirenProblem::kDirect);
  settings.read("thinning", config.thinning, kMaxThinning);
  settings.refuse_others();
}

/// A prior's volumes and luminosities hold for any H0 and propagation, but for one expansion.
void require_prior_cosmology(const HostSources& hosts, const std::map<std::string, double>& fixed,
                             const Json& resolved) {
  constexpr double kMatterTolerance = 0.01;
  const double matter = PriorFile(hosts.prior).grid.matter;
  const auto is_at = [&](const std::string& name, double value, double tolerance) {
    return fixed.contains(name) && std::abs(fixed.at(name) - value) <= tolerance;
  };
  const std::string expansion = resolved["model"]["cosmology"];
  const bool constant = expansion == "flat_lcdm" ||
                        (expansion == "flat_wcdm" && is_at("w0", -1, 0)) ||
                        (expansion == "flat_w0wacdm" && is_at("w0", -1, 0) && is_at("wa", 0, 0));
  if (hosts.any_cosmology || (constant && is_at("Om0", matter, kMatterTolerance))) return;
  throw InputError(
      R"(galaxies: the prior was built for {}; fix the cosmology there, or build another, or accept the error with "any_cosmology": true)",
      std::isnan(matter) ? "a cosmology other than flat LCDM"
                         : fmt::format("flat LCDM with Om0 = {}", matter));
}

void check_keys(const Field& root) {
  if (const auto axes = root.find("vary")) axes->fail("this is a sweep; use ligeia sweep");
  root.allow_only({"events", "injections", "threshold", "counterparts", "galaxies", "model",
                   "priors", "constraints", "stability", "sampler", "grids", "seed"});
}

Config interpret(const Field& root, const ConfigSource& source, const std::shared_ptr<Gpu>& gpu) {
  check_keys(root);
  const fs::path& file = source.file;
  Json resolved;
  DataSources data = read_sources(root, file.parent_path(), resolved);
  const bool with_population = !data.injections.empty();
  const nlohmann::json usual = nlohmann::json::object();
  const auto [model, checksums] =
      read_model(with_population ? root.at("model") : root.find("model").value_or(Field(usual)),
                 source, resolved, with_population);
  data.spins = model.has_spins();
  data.extras = model.columns();
  const PriorDefinition definition =
      read_priors(root, model.declaration(), file.parent_path(), resolved);
  if (!data.hosts.prior.empty()) require_prior_cosmology(data.hosts, definition.fixed, resolved);
  if (model.photo_z_bias && data.hosts.prior.empty())
    throw InputError(R"(model.photo_z_bias: it needs "galaxies"; add them, or remove it)");
  const Prior prior = in_context("priors", [&] { return Prior(definition); });
  Config config{.file = file,
                .data = data,
                .population = {.model = model, .free = prior.names(), .fixed = definition.fixed},
                .prior = prior,
                .stability = read_stability(root, resolved),
                .sampler = read_sampler(root, resolved, gpu != nullptr),
                .resolved = resolved,
                .gpu = gpu,
                .checksums = checksums};
  read_grids(root, config);
  if (const auto seed = root.find("seed")) config.seed = seed->seed();
  return config;
}

int shard_thinning(const Config& config) {
  return config.thinning > 0 ? config.thinning : kShardThinning;
}

SirenProblem own_problem(const Config& config, const LoadedData& data, int threads) {
  SirenProblem problem(
      Likelihood(config.population, data.catalog, {.threads = threads, .gpu = config.gpu}),
      config.prior, config.stability);
  problem.set_accuracy(config.refinement);
  if (data.shard) {
    problem.set_thinning(shard_thinning(config));
    problem.set_shard(*data.shard);
  } else {
    problem.set_thinning(config.thinning > 0 ? config.thinning : problem.usual_thinning());
  }
  return problem;
}

/// A message that is equal for ranks with the same problem.
std::vector<double> fingerprint(const Config& config, const LoadedData& data) {
  const std::string text = fmt::format("{} {} ", version(), config.sharded) +
                           to_text(identify(config.resolved, config.checksums, data.inputs));
  return {text.begin(), text.end()};
}

}  // namespace

LoadedData Config::load(int threads) const {
  if (loaded) return *loaded;
  if (!sharded) return load_data(data);
  if (!ranks) throw InputError("--shard needs several ranks; start it with mpirun");
  return load_shard(data, shard_thinning(*this), ranks->place(), threads);
}

Config read_config(const ConfigSource& source, const std::shared_ptr<Gpu>& gpu) {
  return in_context(source.file.string(),
                    [&] { return interpret(Field(source.read()), source, gpu); });
}

std::string data_key(const Config& config) {
  Json key = Json::array({config.data.spins});
  for (const char* part : {"events", "injections", "threshold", "counterparts", "galaxies"})
    key.push_back(config.resolved.value(part, Json()));
  for (const Column& column : config.data.extras)
    key.push_back({column.name, column.low, column.high, column.drawn_uniformly});
  return to_text(key);
}

void replace_sampler(Config& config, const ConfigSource& source) {
  config.resolved["sampler"] = nullptr;
  config.sampler = read_sampler(Field(source.read()), config.resolved, config.gpu != nullptr);
}

DataSources read_data_config(const ConfigSource& source) {
  return in_context(source.file.string(), [&] {
    const nlohmann::json content = source.read();
    check_keys(Field(content));
    Json resolved;
    return read_sources(Field(content), source.file.parent_path(), resolved);
  });
}

SamplingConfig read_sampling_config(const ConfigSource& source,
                                    const std::vector<std::string>& names) {
  const nlohmann::json content = source.read();
  const Field root(content);
  root.allow_only({"priors", "constraints", "sampler"});
  Declaration declared;
  for (const std::string& name : names) declared.parameters.push_back({name});
  Json resolved;
  const PriorDefinition definition =
      read_priors(root, declared, source.file.parent_path(), resolved);
  return {in_context("priors", [&] { return Prior(definition); }), definition.fixed,
          read_sampler(root, resolved, false)};
}

SirenProblem load_problem(const Config& config, int threads) {
  return make_problem(config, config.load(threads), threads);
}

SirenProblem make_problem(const Config& config, const LoadedData& data, int threads) {
  SirenProblem problem = own_problem(config, data, threads);
  if (!config.ranks) return problem;
  const std::vector<double> analysis = fingerprint(config, data);
  for (int rank = 1; rank < config.ranks->place().count; ++rank) config.ranks->send(rank, analysis);
  problem.lead(config.ranks);
  return problem;
}

void follow_leader(const Config& config, int threads) {
  // The leader reads the data first, so that it alone reports what is wrong with them.
  const std::vector<double> analysis = config.ranks->receive(0);
  if (analysis.empty()) return;
  in_context(fmt::format("rank {}", config.ranks->place().rank), [&] {
    const LoadedData data = config.load(threads);
    if (fingerprint(config, data) != analysis)
      throw InputError("its config, data or Ligeia differs from rank 0's; give all the same");
    own_problem(config, data, threads).follow(*config.ranks);
  });
}

}  // namespace ligeia
