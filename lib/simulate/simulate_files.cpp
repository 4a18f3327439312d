#include "analysis/draw_tensors.hpp"
#include "analysis/galaxy_config.hpp"
#include "analysis/population_config.hpp"
#include "analysis/population_summary.hpp"
#include "analysis/settings.hpp"
#include "core/to_list.hpp"
#include "dark_mock.hpp"
#include "data/files.hpp"
#include "ligeia/data/sources.hpp"
#include "ligeia/simulate/simulate.hpp"
#include "network_files.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxSamples = 200'000'000;
constexpr int kTruthFormatVersion = 1;

Simulation interpret(const Field& root, const ConfigSource& source) {
  root.allow_only({"model", "parameters", "events", "samples", "injections", "network",
                   "sensitivity", "galaxies", "seed"});
  nlohmann::ordered_json resolved;
  Simulation simulation{.model = read_model(root.at("model"), source, resolved).model};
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
  if (const auto field = root.find("network"))
    simulation.network = read_network(*field, source.file.parent_path());
  if (const auto field = root.find("sensitivity")) {
    if (simulation.network)
      field->fail("it scales the toy detector; give a network's detectors a range instead");
    simulation.sensitivity = field->between(1e-3, 100);
  }
  if (const auto field = root.find("seed")) simulation.seed = field->seed();
  return simulation;
}

struct Sky {
  MockSurvey survey;
  double error_degrees = 3;
};

Sky read_sky(const Field& root, const Simulation& simulation) {
  nlohmann::ordered_json resolved;
  Sky sky;
  MockSurvey& survey = sky.survey;
  survey.schechter = read_schechter(root.at("galaxies"), resolved);
  if (!simulation.parameters.contains("Om0"))
    throw InputError("galaxies: a mock survey needs a cosmology with Om0; change the model");
  survey.matter = simulation.parameters.at("Om0");
  survey.seed = simulation.seed;
  Settings settings(root, "galaxies", resolved);
  settings.take("schechter");
  settings.require("z_max", survey.z_max, 0.002, 5);
  settings.require("magnitude_limit", survey.magnitude_limit, 0, 34);
  settings.read("redshift_error", survey.redshift_error, 0, 0.5);
  settings.read("clustered_share", survey.clustered_share, 0, 1);
  settings.read("cluster_density", survey.cluster_density, 1e-9, 0.01);
  settings.read("cluster_size", survey.cluster_size, 0.01, 50);
  settings.read("luminosity_weight", survey.luminosity_weight, 0, 3);
  settings.read("sky_error_deg", sky.error_degrees, 0.01, 90);
  if (const auto cap = settings.take("footprint")) {
    cap->allow_only({"ra_deg", "dec_deg", "radius_deg"});
    survey.centre = sky::direction(cap->at("ra_deg").number() * sky::kDegree,
                                   cap->at("dec_deg").between(-90, 90) * sky::kDegree);
    survey.radius = cap->at("radius_deg").between(0.01, 180) * sky::kDegree;
  }
  settings.refuse_others();
  return sky;
}

nlohmann::ordered_json describe_truth(const Simulation& simulation, const Catalog& catalog) {
  const Population population{.model = simulation.model, .fixed = simulation.parameters};
  const Eigen::MatrixXd point(1, 0);
  const MergerSamples& sources = catalog.sources;
  const Tensor log1p_z =
      simulation.model
          .distance_factor(population.at(to_tensor(point)),
                           at::tensor(sources.distance, at::kDouble), kExactIntervals)
          .log1p_z;
  nlohmann::ordered_json truth{{"format_version", kTruthFormatVersion},
                               {"events_sha256", checksums(catalog)["events"]},
                               {"parameters", simulation.parameters},
                               {"sources",
                                {{"mass_1", sources.mass_1},
                                 {"mass_2", sources.mass_2},
                                 {"luminosity_distance", sources.distance},
                                 {"redshift", to_list(row_of(log1p_z.expm1(), 0))}}}};
  if (simulation.model.joint) return truth;
  const VariableGroup grids = tabulate_population(population, catalog.injections, point,
                                                  Eigen::VectorXd::Ones(1), 1, truth);
  for (const Variable& variable : grids.variables) {
    const std::string& axis = variable.axes.back();
    truth["population"][axis] = std::get<std::vector<double>>(grids.axes.at(axis));
    truth["population"][variable.name] = to_list(variable.values.row(0));
  }
  return truth;
}

}  // namespace

void simulate_files(const ConfigSource& source, const fs::path& folder,
                    std::optional<std::uint64_t> seed, int threads, bool overwrite) {
  const fs::path& config = source.file;
  std::optional<Sky> sky;
  const Simulation simulation = in_context(config.string(), [&] {
    const nlohmann::json content = source.read();
    const Field root(content);
    Simulation read = interpret(root, source);
    read.seed = seed.value_or(read.seed);
    read.threads = threads;
    if (root.find("galaxies")) sky = read_sky(root, read);
    return read;
  });
  const OutputFolder lock(folder);
  if (!overwrite) require_no_catalog(folder);
  if (!overwrite && sky && (fs::exists(folder / "survey.fits") || fs::exists(folder / "sky_maps")))
    throw InputError("{}: it holds a survey; choose another folder, or add --overwrite",
                     folder.string());
  const Mock mock = in_context(config.string(), [&] {
    return sky ? simulate_dark(simulation, sky->survey, sky->error_degrees * sky::kDegree, folder)
               : simulate(simulation);
  });
  write_catalog(mock.catalog, folder);
  if (simulation.network) write_for_bilby(mock, *simulation.network, folder);
  replace_file(folder / "truth.json", describe_truth(simulation, mock.catalog).dump() + "\n");
}

}  // namespace ligeia
