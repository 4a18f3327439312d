#include <limits>

#include "analysis/population_config.hpp"
#include "data/files.hpp"
#include "ligeia/data/sources.hpp"
#include "ligeia/simulate/simulate.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxSamples = 200'000'000;

Simulation interpret(const Field& root) {
  root.allow_only({"model", "parameters", "events", "samples", "injections", "seed"});
  nlohmann::ordered_json resolved;
  Simulation simulation{.model = read_model(root.at("model"), resolved)};
  const Declaration declared = simulation.model.declaration();
  const Field parameters = root.at("parameters");
  const std::vector<double> values = read_point(parameters, declared.parameters);
  for (std::size_t i = 0; i < values.size(); ++i) {
    simulation.parameters[declared.parameters[i].name] = values[i];
  }
  if (const auto field = root.find("events")) simulation.events = field->whole(1, 100'000);
  if (const auto field = root.find("samples")) {
    simulation.samples = field->whole(1, kMaxSamples / simulation.events);
  }
  if (const auto field = root.find("injections"))
    simulation.injections = field->whole(1, kMaxSamples);
  if (const auto field = root.find("seed")) {
    simulation.seed = field->whole(0, std::numeric_limits<std::uint64_t>::max());
  }
  return simulation;
}

}  // namespace

void simulate_files(const fs::path& config, const fs::path& folder,
                    std::optional<std::uint64_t> seed, bool overwrite) {
  Simulation simulation =
      in_context(config.string(), [&] { return interpret(Field(read_json(config))); });
  simulation.seed = seed.value_or(simulation.seed);
  const OutputFolder lock(folder);
  if (!overwrite) require_no_catalog(folder);
  const Catalog catalog = in_context(config.string(), [&] { return simulate(simulation); });
  write_catalog(catalog, folder);
}

}  // namespace ligeia
