#include "galaxy_config.hpp"

#include <algorithm>

#include "data_config.hpp"
#include "ligeia/core/constants.hpp"
#include "settings.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr int kMaxOrder = 10;

void read_columns(const Field& field, Survey& survey) {
  field.allow_only(
      {"ra", "dec", "redshift", "velocity", "redshift_error", "magnitude", "g_magnitude"});
  if (field.find("velocity")) {
    if (field.find("redshift")) field.fail(R"(give "redshift" or "velocity", but not both)");
    survey.redshift_unit = 1 / kSpeedOfLight;
  }
  for (const auto& [key, names] :
       {std::pair("ra", &survey.ra), std::pair("dec", &survey.dec),
        std::pair("redshift", &survey.redshift), std::pair("velocity", &survey.redshift),
        std::pair("magnitude", &survey.magnitude), std::pair("g_magnitude", &survey.g_magnitude)}) {
    if (const auto given = field.find(key)) *names = {given->text()};
  }
  const auto errors = field.find("redshift_error");
  if (!errors) return;
  survey.errors.clear();
  for (const Field& one : errors->one_or_many()) {
    if (one.json().is_number()) {
      survey.fixed_error = std::hypot(
          survey.fixed_error, one.between(0, 1 / survey.redshift_unit) * survey.redshift_unit);
    } else {
      survey.errors.push_back({one.text()});
    }
  }
}

/// A number, a list of numbers, {"min", "max"}, or null to drop a preset's cut.
void read_cut(const std::string& column, const Field& field, std::vector<Cut>& cuts) {
  std::erase_if(cuts, [&](const Cut& cut) { return same_name(cut.columns[0], column); });
  if (field.json().is_null()) return;
  if (field.json().is_object()) {
    field.allow_only({"min", "max"});
    const auto bound = [&](const char* key, double otherwise) {
      const auto given = field.find(key);
      return given ? given->number() : otherwise;
    };
    cuts.push_back(Cut::between(column, bound("min", -HUGE_VAL), bound("max", HUGE_VAL)));
    return;
  }
  std::vector<double> values;
  for (const Field& one : field.one_or_many()) {
    values.push_back(one.number());
    // So that [0, 0.5] does not pass for a range.
    if (values.back() != std::round(values.back()))
      field.fail(R"(it lists the flags to keep; for a range, write {{"min": 0, "max": 0.5}})");
  }
  cuts.push_back(Cut::one_of(column, values));
}

Survey read_survey(const Field& field, const fs::path& folder) {
  if (!field.json().is_object()) return {.paths = read_paths(field, folder)};
  field.allow_only({"files", "preset", "band", "columns", "angles", "cuts"});
  const auto preset = field.find("preset");
  const bool des = preset && preset->choice({"glade_plus", "des_y6_gold"}) == 1;
  const Band band = des && !field.find("band")
                        ? Band::r_des
                        : static_cast<Band>(field.at("band").choice(band_names()));
  if (preset && (des ? band != Band::r_des : !usual_schechter(band)))
    field.at("band").fail("the preset has {}", des ? "only r_des" : "K and B_J");
  Survey survey = Survey::in_band(band);
  if (preset) survey = des ? Survey::des_y6_gold() : Survey::glade_plus(band);
  survey.paths = read_paths(field.at("files"), folder);
  if (const auto given = field.find("columns")) read_columns(*given, survey);
  if (const auto given = field.find("angles"))
    survey.angle_unit = given->choice({"degrees", "radians"}) == 0 ? sky::kDegree : 1;
  if (const auto given = field.find("cuts")) {
    for (const auto& [column, cut] : given->members()) read_cut(column, cut, survey.cuts);
  }
  return survey;
}

void read_prior(const Field& root, Band band, GalaxyConfig& config) {
  Settings settings(root, "prior", config.resolved);
  const auto read_order = [&](const std::string& key, int& order, int most) {
    double nside = 1 << std::min(order, most);
    settings.read(key, nside);
    order = in_context("prior." + key, [&] { return sky::order_of(nside, most); });
  };
  FootprintOptions& footprint = config.footprint;
  read_order("nside", footprint.order, kMaxOrder);
  read_order("coarse_nside", footprint.coarse_order, footprint.order);
  settings.read("min_galaxies", footprint.min_galaxies);
  settings.read("threshold", footprint.threshold, -5, 40);

  PriorOptions& prior = config.prior;
  settings.require("z_max", prior.z_max, 0.002, has_colour(band) ? kMaxColourRedshift : 5);
  settings.read("z_min", prior.z_min, 0, prior.z_max - 0.001);
  settings.read("Om0", prior.matter, 0.01, 1);
  settings.read("luminosity_weight", prior.luminosity_weight, 0, 3);
  prior.by_counts = settings.choose("normalisation", {"counts", "schechter"}) == 0;
  prior.errors_as_likelihood = settings.choose("redshift_errors", {"posterior", "likelihood"}) == 1;
  settings.read("min_redshift_error", prior.min_error, 0, 1);
  settings.read("threshold_k_correction", prior.threshold_k_correction);
  settings.refuse_others();
}

LuminosityOptions read_luminosity(const Field& root, GalaxyConfig& config) {
  LuminosityOptions options{
      .matter = config.prior.matter, .z_min = config.prior.z_min, .z_max = config.prior.z_max};
  Settings settings(root, "luminosity_function", config.resolved);
  settings.read("slice_width", options.slice_width, 1e-3, 5);
  settings.read("regions", options.regions, 100);
  settings.read("resamplings", options.resamplings, 100);
  settings.read("bright_limit", options.bright_limit, -5, 40);
  settings.read("faint_limit", options.faint_limit, options.bright_limit.value_or(-5), 40);
  settings.refuse_others();
  if (const auto seed = root.find("seed")) options.seed = seed->seed();
  return options;
}

GalaxyConfig interpret(const Field& root, const fs::path& folder) {
  root.allow_only(
      {"survey", "prior", "schechter", "luminosity_function", "events", "sky_maps", "seed"});
  const Field survey = root.at("survey");
  GalaxyConfig config{.survey = read_survey(survey, folder)};
  config.resolved["survey"] = survey.json();
  Band band = config.survey.band;
  if (!survey.json().is_object()) {
    config.store = config.survey.paths[0];
    band = in_context(config.store.string(), [&] {
      if (config.survey.paths.size() == 1 && GalaxyStore::is_one(config.store))
        return GalaxyStore(config.store).band();
      throw InputError(
          R"(it is not an earlier galaxies.h5; write "survey": {{"files": ..., "band": ...}})");
    });
  }
  read_prior(root, band, config);

  const auto usual = usual_schechter(band);
  if (usual && !root.find("schechter")) {
    config.prior.schechter = *usual;
  } else if (const Field given = root.at("schechter"); given.json().is_string()) {
    config.fit = static_cast<GalaxyConfig::Fit>(1 + given.choice({"fit", "fit_at_median"}));
    config.resolved["schechter"] = given.json();
  } else {
    config.prior.schechter = read_schechter(root, config.resolved);
  }
  if (config.fit != GalaxyConfig::Fit::unused || root.find("luminosity_function"))
    config.luminosity = read_luminosity(root, config);
  if (const auto given = root.find("events"))
    config.events = read_events(*given, folder, config.resolved);
  if (const auto given = root.find("sky_maps")) config.sky_maps = read_paths(*given, folder);
  return config;
}

}  // namespace

GalaxyConfig read_galaxy_config(const ConfigSource& source) {
  return in_context(source.file.string(),
                    [&] { return interpret(Field(source.read()), source.file.parent_path()); });
}

Schechter read_schechter(const Field& config, Json& resolved) {
  Settings settings(config, "schechter", resolved);
  Schechter schechter;
  settings.require("phi_star", schechter.phi_star, 1e-12, 10);
  settings.require("m_star", schechter.m_star, -30, -10);
  settings.require("alpha", schechter.alpha, -3, 3);
  settings.require("brightest", schechter.brightest, -35, -5);
  settings.require("faintest", schechter.faintest, schechter.brightest + 0.01, 0);
  settings.read("z0", schechter.z0, 0, 5);
  for (const auto& [key, rate] :
       {std::pair("p_phi", &schechter.p_phi), std::pair("q_m", &schechter.q_m),
        std::pair("q_alpha", &schechter.q_alpha)})
    settings.read(key, *rate, -20, 20);
  settings.refuse_others();
  return schechter;
}

Json describe(const Schechter& schechter) {
  return {{"phi_star", schechter.phi_star}, {"m_star", schechter.m_star},
          {"alpha", schechter.alpha},       {"brightest", schechter.brightest},
          {"faintest", schechter.faintest}, {"z0", schechter.z0},
          {"p_phi", schechter.p_phi},       {"q_m", schechter.q_m},
          {"q_alpha", schechter.q_alpha}};
}

}  // namespace ligeia
