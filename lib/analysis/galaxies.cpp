#include "ligeia/analysis/galaxies.hpp"

#include "data/files.hpp"
#include "data/known_events.hpp"
#include "galaxies/localisation.hpp"
#include "galaxy_config.hpp"
#include "ligeia/core/parallel.hpp"
#include "ligeia/core/stopwatch.hpp"
#include "ligeia/core/version.hpp"
#include "report.hpp"
#include "result_folder.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;
using NamedFiles = std::vector<std::pair<std::string, fs::path>>;

constexpr int kFormatVersion = 1;

/// An event's sky map counts before its samples.
Json localise_events(const NamedFiles& maps, const std::vector<Event>& events,
                     const Footprint& footprint) {
  Json list = Json::array();
  const auto add = [&](const std::string& name, const std::string& source,
                       const Localisation& found) {
    list.push_back({{"name", name},
                    {"from", source},
                    {"area_90_deg2", found.area},
                    {"volume_90_mpc3", found.volume},
                    {"in_footprint", found.in_footprint},
                    {"pixels_at_nside_64", found.sketch}});
  };
  for (const auto& [name, file] : maps) {
    Localisation found = localise(SkyMap(file), footprint);
    const auto event =
        std::ranges::find(events, name, [](const Event& one) { return full_name(one.name); });
    if (std::isnan(found.volume) && event != events.end())
      found.volume = localise(event->samples, footprint).volume;
    add(name, file.filename(), found);
  }
  for (const Event& event : events) {
    if (std::ranges::count(maps, full_name(event.name), &NamedFiles::value_type::first) == 0)
      add(event.name, "samples", localise(event.samples, footprint));
  }
  return list;
}

}  // namespace

std::string process_galaxies(const ConfigSource& source, const fs::path& folder,
                             const RunOptions& options) {
  GalaxyConfig config = read_galaxy_config(source);
  // A fault in these should show before the long pass.
  const NamedFiles maps = find_sky_maps(config.sky_maps);
  const std::vector<Event> events =
      config.events.paths.empty() ? std::vector<Event>() : load_placed_events(config.events);

  const OutputFolder lock(folder);
  const fs::path own_store = folder / "galaxies.h5";
  const bool reads_survey = config.store.empty();
  if (!options.overwrite &&
      (fs::exists(folder / "prior.h5") || (reads_survey && fs::exists(own_store))))
    throw InputError("{}: it holds galaxies; choose another folder, or add --overwrite",
                     folder.string());
  Json summary{{"format_version", kFormatVersion}, {"ligeia_version", version()}};
  Json seconds;
  const auto stage = [&](const char* name, const char* status, const auto& action) {
    if (options.on_progress) options.on_progress({.status = status, .notice = true});
    const Stopwatch stopwatch;
    action();
    seconds[name] = stopwatch.seconds();
  };

  if (reads_survey) {
    for (const fs::path& path : config.survey.paths) {
      if (std::error_code error;
          fs::equivalent(path, folder, error) || fs::equivalent(path, own_store, error))
        throw InputError("{}: the survey itself is here; choose another folder", folder.string());
    }
    stage("survey", "Reading the survey", [&] { store_survey(config.survey, own_store); });
  }
  const GalaxyStore store(reads_survey ? own_store : config.store);
  summary["survey"] = store.origin();
  const Footprint footprint(store, config.footprint, options.threads);
  summary["footprint_deg2"] = footprint.area() / std::pow(sky::kDegree, 2);

  if (config.luminosity) {
    stage("luminosity_function", "Measuring the luminosity function", [&] {
      config.luminosity->seed = options.seed.value_or(config.luminosity->seed);
      const LuminosityFunction found = fit_luminosity_function(
          LuminosityCounts(store, footprint, *config.luminosity, options.threads),
          config.prior.z_maxima());
      summary["luminosity_function"] = found.findings;
      config.resolved["seed"] = config.luminosity->seed;
      if (config.fit == GalaxyConfig::Fit::evolving) config.prior.schechter = found.evolving;
      if (config.fit == GalaxyConfig::Fit::at_median) config.prior.schechter = found.at_median;
    });
  }
  summary["schechter"] = describe(config.prior.schechter);
  summary["events"] = localise_events(maps, events, footprint);
  stage("prior", "Building the redshift prior", [&] {
    const Json settings{{"prior", config.resolved["prior"]}, {"schechter", summary["schechter"]}};
    summary["uniformity"] =
        build_prior(store, footprint, config.prior, settings, folder / "prior.h5", options.threads);
  });
  footprint.write(folder / "footprint.fits");
  summary["seconds"] = seconds;
  summary["config"] = config.resolved;
  replace_file(folder / "galaxies.json", to_text(summary) + "\n");
  return format_galaxies(summary);
}

}  // namespace ligeia
