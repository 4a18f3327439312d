#include "data_config.hpp"

#include <cmath>

#include "data/sampling_prior.hpp"
#include "galaxies/sky.hpp"
#include "ligeia/core/constants.hpp"
#include "settings.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

using sky::kDegree;

std::string read_distance_prior(const Field& field) {
  const std::string text = field.text();
  try {
    if (!same_name(text, "column")) stated_distance_law(text);
  } catch (const InputError& error) {
    field.fail("{}", error.what());
  }
  return text;
}

void read_options(const Field& field, const fs::path& folder, EventSources& events) {
  field.allow_only({"files", "labels", "label_of", "include", "exclude", "selection", "table",
                    "min_mass_2", "max_samples", "sample_seed", "distance_prior",
                    "distance_prior_of", "mass_prior"});
  for (const auto& [key, list] :
       {std::pair("labels", &events.labels), std::pair("include", &events.include),
        std::pair("exclude", &events.exclude)}) {
    if (const auto given = field.find(key)) *list = given->texts();
  }
  if (const auto given = field.find("label_of")) {
    for (const auto& [event, label] : given->members()) events.label_of[event] = label.text();
  }
  if (const auto given = field.find("distance_prior_of")) {
    for (const auto& [event, prior] : given->members())
      events.distance_prior_of[event] = read_distance_prior(prior);
  }
  if (const auto given = field.find("distance_prior"))
    events.distance_prior = read_distance_prior(*given);
  if (const auto given = field.find("mass_prior")) {
    events.mass_prior =
        given->choice({"components", "chirp_mass"}) == 0 ? "components" : "chirp_mass";
  }
  if (const auto given = field.find("selection"))
    events.selection = selection_names()[given->choice(selection_names())];
  if (const auto given = field.find("table")) events.table = folder / given->text();
  if (const auto given = field.find("min_mass_2")) {
    events.min_mass_2 = given->positive();
    if (events.table.empty() || !events.selection.empty())
      given->fail("it cuts the events of a table; give events.table and no selection");
  }
  if (const auto given = field.find("max_samples"))
    events.max_samples = given->whole(1, 1'000'000'000);
  if (const auto given = field.find("sample_seed")) events.sample_seed = given->seed();
}

/// [value, sigma], in units of `unit`.
Counterpart read_measurement(const Field& field, double unit) {
  const std::vector<Field> pair = field.pair("[value, sigma]");
  if (pair[1].number() < 0) pair[1].fail("it is negative; write a sigma");
  return {pair[0].number() / unit, pair[1].number() / unit};
}

CounterpartSource read_counterpart(const std::string& event, const Field& field) {
  field.allow_only({"ra_deg", "dec_deg", "redshift", "velocity", "peculiar_velocity", "selection"});
  const auto redshift = field.find("redshift");
  const auto velocity = field.find("velocity");
  if (redshift.has_value() == velocity.has_value())
    field.fail(R"(give the host's "redshift" or its "velocity", but not both)");
  Counterpart host = redshift ? read_measurement(*redshift, 1)
                              : read_measurement(field.at("velocity"), kSpeedOfLight);
  if (const auto given = field.find("peculiar_velocity")) {
    const auto [own, sigma] = read_measurement(*given, kSpeedOfLight);
    host = {host.redshift - own * (1 + host.redshift) / (1 + own),
            std::hypot(host.sigma, sigma * (1 + host.redshift))};
  }
  if (host.redshift <= 0 || host.redshift > 20 || host.sigma <= 0) {
    field.fail("the host is at z = {:.3g} +- {:.3g}; both must be positive, and z under 20",
               host.redshift, host.sigma);
  }
  const double declination = field.at("dec_deg").number();
  if (std::abs(declination) > 90)
    field.at("dec_deg").fail("it is {}; keep it in [-90, 90]", declination);
  const bool nearby = field.at("selection").choice({"injections", "nearby"}) == 1;
  if (nearby && host.redshift > 0.05)
    field.fail(R"(at z = {:.3g}, selection depends on more than distance; use "injections")",
               host.redshift);
  return {event, field.at("ra_deg").number() * kDegree, declination * kDegree, host, nearby};
}

Json whole(const std::vector<fs::path>& paths) {
  Json list = Json::array();
  for (const fs::path& path : paths) list.push_back(fs::absolute(path).string());
  return list;
}

HostSources read_hosts(const Field& config, const fs::path& folder, Json& resolved) {
  const Field field = config.at("galaxies");
  HostSources hosts{.prior = fs::absolute(folder / field.at("prior").text())};
  resolved["galaxies"]["prior"] = hosts.prior;
  Settings settings(config, "galaxies", resolved);
  settings.take("prior");
  hosts.method =
      static_cast<HostSources::Method>(settings.choose("method", {"smoothed", "samples", "kde"}));
  if (settings.take("sky_maps") || hosts.method == HostSources::Method::kernel_density)
    resolved["galaxies"]["sky_maps"] =
        whole(hosts.sky_maps = read_paths(field.at("sky_maps"), folder));
  if (const auto seed = settings.take("scramble"))
    resolved["galaxies"]["scramble"] = *(hosts.scramble = seed->seed());
  settings.read("any_cosmology", hosts.any_cosmology);
  settings.refuse_others();
  return hosts;
}

}  // namespace

std::vector<fs::path> read_paths(const Field& field, const fs::path& folder) {
  std::vector<fs::path> paths;
  for (const std::string& text : field.texts()) paths.push_back(folder / text);
  if (paths.empty()) field.fail("the list is empty; name a file");
  return paths;
}

EventSources read_events(const Field& field, const fs::path& folder, Json& resolved) {
  EventSources events;
  const bool has_options = field.json().is_object();
  if (has_options) read_options(field, folder, events);
  events.paths = read_paths(has_options ? field.at("files") : field, folder);
  const Json paths = whole(events.paths);
  resolved["events"] = has_options ? Json{{"files", paths}} : paths;
  if (!has_options) return events;
  for (const auto& [key, option] : field.members()) {
    if (same_name(key, "table")) {
      resolved["events"]["table"] = fs::absolute(events.table).string();
    } else if (!same_name(key, "files")) {
      resolved["events"][key] = option.json();
    }
  }
  return events;
}

DataSources read_sources(const Field& config, const fs::path& folder, Json& resolved) {
  DataSources sources{.events = read_events(config.at("events"), folder, resolved)};
  const auto counterparts = config.find("counterparts");
  if (const auto given = counterparts ? config.find("injections") : config.at("injections")) {
    sources.injections = folder / given->text();
    resolved["injections"] = fs::absolute(sources.injections).string();
  }
  if (const auto given = config.find("threshold")) {
    given->allow_only({"far", "snr", "semianalytic_snr"});
    Threshold& threshold = sources.threshold;
    for (const auto& [key, value] :
         {std::pair("far", &threshold.far), std::pair("snr", &threshold.snr),
          std::pair("semianalytic_snr", &threshold.semianalytic_snr)}) {
      if (const auto limit = given->find(key))
        resolved["threshold"][key] = *value = limit->positive();
    }
  }
  if (counterparts) {
    for (const auto& [event, field] : counterparts->members())
      sources.counterparts.push_back(read_counterpart(event, field));
    resolved["counterparts"] = counterparts->json();
  }
  if (const auto given = config.find("galaxies")) {
    if (sources.injections.empty()) given->fail("dark sirens need injections; add them");
    sources.hosts = read_hosts(config, folder, resolved);
  }
  return sources;
}

}  // namespace ligeia
