#include "ligeia/data/sources.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "checksums.hpp"
#include "core/counting.hpp"
#include "event_choice.hpp"
#include "files.hpp"
#include "galaxies/attach_hosts.hpp"
#include "ligeia/core/random.hpp"
#include "plain_layout.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;
using Rows = std::vector<std::size_t>;

constexpr std::size_t kLineOfSightSamples = 1000;
/// In radians: a sky position is fixed if it varies by less, and may be this far from the host.
constexpr double kFixedSky = 1e-3;
constexpr double kHostOffset = 0.02;

/// The rows depend on the seed and the event's name alone.
MergerSamples capped(const Event& event, const EventSources& sources) {
  std::uint64_t key = 0;
  for (const char c : full_name(event.name)) key = 257 * key + static_cast<unsigned char>(c);
  Rows rows = counting(event.samples.size());
  Random{sources.sample_seed, key}.shuffle(rows);
  rows.resize(sources.max_samples);
  std::ranges::sort(rows);
  return event.samples.subset(rows);
}

MergerSamples along_line_of_sight(const MergerSamples& samples, const CounterpartSource& host) {
  std::vector<double> angles(samples.size());
  for (std::size_t i = 0; i < angles.size(); ++i) {
    angles[i] = std::acos(std::min(
        std::sin(host.dec) * std::sin(samples.dec[i]) +
            std::cos(host.dec) * std::cos(samples.dec[i]) * std::cos(host.ra - samples.ra[i]),
        1.0));
  }
  Rows rows = counting(samples.size());
  std::ranges::stable_sort(rows, {}, [&](std::size_t i) { return angles[i]; });
  const double nearest = angles[rows.front()];
  const bool fixed = angles[rows.back()] - nearest < kFixedSky;
  // A position among the samples is about as near to one of them as their spacing.
  if (nearest > (fixed ? kHostOffset : std::max(kHostOffset, angles[rows[rows.size() / 10]] / 2))) {
    throw InputError(
        "its nearest sample is {:.1f} degrees from the counterpart; check ra_deg and dec_deg",
        nearest * 180 / std::numbers::pi);
  }
  if (fixed) return samples;
  rows.resize(std::min(rows.size(), kLineOfSightSamples));
  return samples.subset(rows);
}

class Loader {
 public:
  /// To prepare files, it keeps every column and row that a later config could want.
  enum class Purpose : std::uint8_t { analysis, preparation, localisation };

  Loader(const DataSources& sources, Purpose purpose, std::function<void(Event&)> reduce = {})
      : sources_(sources),
        reduce_(std::move(reduce)),
        purpose_(purpose),
        needs_sky_(purpose_ == Purpose::localisation || !sources.hosts.prior.empty()) {
    std::vector<Candidate> candidates = find_candidates(sources.events);
    if (!sources.injections.empty()) read_injection_file();
    chosen = choose_events(std::move(candidates), sources, injections.threshold);
    for (auto first = chosen.begin(); first != chosen.end();) {
      const auto end = std::find_if(
          first, chosen.end(), [&](const Candidate& other) { return other.file != first->file; });
      in_context(first->file.string(), [&] {
        with_event_file(first->file, [&](const EventFile& file) {
          for (const Candidate& event : std::span(first, end)) {
            in_context(fmt::format("event {:?}", event.name), [&] { read(file, event); });
          }
        });
      });
      first = end;
    }
    if (purpose_ == Purpose::localisation) return;
    if (catalog.events.empty() != sources.injections.empty()) {
      if (catalog.events.empty())
        throw InputError(
            "events: the lists and the threshold leave none for the population; loosen them");
      throw InputError(
          "events: {:?} has no nearby counterpart, so it needs injections and a mass model; add "
          "them",
          catalog.events[0].name);
    }
    require_same_runs(catalog.events, injections.run);
  }

  LoadedData finish() && {
    catalog.injections = std::move(injections.injections);
    inputs_["sha256"] = checksums_.finish(catalog.injections);
    if (purpose_ != Purpose::preparation && !sources_.hosts.prior.empty()) {
      attach_hosts(sources_.hosts, catalog);
      inputs_["sha256"]["galaxies"] = host_checksum(catalog);
    }
    return {std::make_shared<const Catalog>(std::move(catalog)), std::move(inputs_)};
  }

  Catalog catalog;
  InjectionSet injections;
  std::vector<Candidate> chosen;

 private:
  [[nodiscard]] Need need(bool needed) const {
    if (needed) return Need::yes;
    return purpose_ == Purpose::preparation ? Need::if_present : Need::no;
  }

  void read_injection_file() {
    const std::string& selection = sources_.events.selection;
    const double implied = selection.empty() ? kUnknown : named_selection(selection).far;
    if (sources_.threshold.far > implied) {
      throw InputError("threshold.far is {}, but the selection {} ends at {}; make them agree",
                       sources_.threshold.far, selection, implied);
    }
    injections = in_context(sources_.injections.string(), [&] {
      const bool held = purpose_ == Purpose::preparation || !sources_.hosts.prior.empty();
      return (held ? read_injections : open_injections)(
          sources_.injections, sources_.threshold, implied,
          {.spins = need(sources_.spins), .extras = sources_.extras});
    });
    inputs_["injections"] = {{"path", fs::absolute(sources_.injections).string()},
                             {"layout", injections.layout},
                             {"found", injections.injections.size()},
                             {"generated", injections.injections.generated},
                             {"analysis_time_yr", injections.injections.analysis_years},
                             {"far_threshold", injections.threshold.far},
                             {"snr_threshold", injections.threshold.snr}};
  }

  [[nodiscard]] std::string label_of(const EventFile& file, const Candidate& event) const {
    if (file.layout == EventFile::Layout::plain && file.posteriors.contains(event.name))
      return event.name;
    Names preferred = event.label.empty() ? sources_.events.labels : Names{event.label};
    for (std::string& label : preferred) {
      if (same_name(label, "gwtc4_population") && !event.facts.label.empty())
        label = event.facts.label;
    }
    return choose_label(file, preferred);
  }

  void read(const EventFile& file, const Candidate& candidate) {
    const EventSources& sources = sources_.events;
    const CounterpartSource* host =
        purpose_ == Purpose::preparation ? nullptr : candidate.counterpart;
    const bool nearby = candidate.counterpart != nullptr && candidate.counterpart->nearby;
    const bool overrides = !candidate.distance_prior.empty();
    const std::string label = label_of(file, candidate);
    auto [samples, prior] =
        read_event(file, label,
                   {overrides ? candidate.distance_prior : sources.distance_prior, overrides,
                    sources.mass_prior},
                   {.spins = need(sources_.spins && !nearby),
                    .sky = need(needs_sky_ || candidate.counterpart != nullptr),
                    .extras = nearby ? std::vector<Column>() : sources_.extras});
    Event event{candidate.name,
                host == nullptr ? std::move(samples) : along_line_of_sight(samples, *host)};
    if (host != nullptr) event.counterpart = host->counterpart;
    if (event.samples.size() > sources.max_samples) event.samples = capped(event, sources);
    inputs_["events"].push_back({{"name", event.name},
                                 {"path", fs::absolute(file.path).string()},
                                 {"layout", file.layout_name()},
                                 {"label", file.layout == EventFile::Layout::plain ? "" : label},
                                 {"prior", prior},
                                 {"samples", event.samples.size()},
                                 {"run", run_name(run_of(event.name))},
                                 {"far", candidate.facts.far},
                                 {"snr", candidate.facts.snr}});
    if (purpose_ != Purpose::localisation) checksums_.add(event, nearby);
    if (reduce_ && !nearby) reduce_(event);
    (nearby ? catalog.nearby : catalog.events).push_back(std::move(event));
  }

  const DataSources& sources_;
  std::function<void(Event&)> reduce_;
  CatalogChecksums checksums_;
  Purpose purpose_;
  bool needs_sky_;
  Json inputs_;
};

}  // namespace

std::string LoadedData::describe() const {
  std::map<std::string, Names> by_prior;
  for (const Json& event : inputs["events"]) {
    if (event["layout"] == "plain") continue;
    const std::string label = event["label"];
    by_prior[fmt::format("{}{}: {}", event["layout"].get<std::string>(),
                         label.empty() ? "" : fmt::format(" {:?}", label),
                         event["prior"].get<std::string>())]
        .push_back(event["name"]);
  }
  Names lines;
  for (const auto& [prior, events] : by_prior)
    lines.push_back(fmt::format("{}\n  {::?}", prior, events));
  if (const Json found = inputs.value("injections", Json());
      !found.is_null() && found["layout"] != "plain") {
    lines.push_back(fmt::format("Injections in the layout {}: {} found of {}",
                                found["layout"].dump(), found["found"].dump(),
                                found["generated"].dump()));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

LoadedData load_data(const DataSources& sources, const std::function<void(Event&)>& reduce) {
  return Loader(sources, Loader::Purpose::analysis, reduce).finish();
}

std::vector<Event> load_placed_events(const EventSources& sources) {
  return Loader({.events = sources}, Loader::Purpose::localisation).catalog.events;
}

LoadedData prepare_data(const DataSources& sources, const fs::path& folder, bool overwrite) {
  const OutputFolder lock(folder);
  if (!overwrite) require_no_catalog(folder);
  Loader loader(sources, Loader::Purpose::preparation);
  const Threshold& threshold = loader.injections.threshold;
  std::vector<const Event*> events;
  std::vector<Attributes> attributes;
  auto next = std::array{loader.catalog.events.begin(), loader.catalog.nearby.begin()};
  for (const Candidate& event : loader.chosen) {
    events.push_back(
        &*next.at(event.counterpart != nullptr && event.counterpart->nearby ? 1 : 0)++);
    attributes.push_back({{"far", event.facts.far},
                          {"snr", event.facts.snr},
                          {"run", static_cast<double>(run_of(event.name))},
                          {"far_threshold", threshold.far},
                          {"snr_threshold", threshold.snr}});
  }
  write_events(events, attributes, folder / "events.h5");
  if (!sources.injections.empty()) write_injections(loader.injections, folder / "injections.h5");
  return std::move(loader).finish();
}

}  // namespace ligeia
