#include "event_choice.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "event_file.hpp"
#include "files.hpp"
#include "hdf5.hpp"
#include "ligeia/core/error.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;

/// Injections from a run that should have given this many events, and gave none, are refused.
constexpr double kMissedEvents = 8;

std::vector<fs::path> expand(const fs::path& path) {
  std::vector<fs::path> files =
      files_at(path, {".h5", ".hdf", ".hdf5", ".json", ".csv", ".tsv", ".dat", ".txt"});
  // A release's folder also holds sky maps, checksums and notes.
  const auto unnamed = [](const fs::path& file) {
    return find_event_name(file.filename()).empty();
  };
  if (std::error_code error; fs::is_directory(path, error) && !std::ranges::all_of(files, unnamed))
    std::erase_if(files, unnamed);
  if (files.empty())
    throw InputError("{}: there are no event files here; correct the path", path.string());
  return files;
}

void add_candidates(const fs::path& path, std::vector<Candidate>& all) {
  const std::string named = find_event_name(path.filename());
  const std::size_t before = all.size();
  // A plain file names its own events, whatever it is called.
  if (hdf5::has_signature(path) || named.empty()) {
    try {
      with_event_file(path, [&](const EventFile& file) {
        if (file.layout != EventFile::Layout::plain) return;
        for (const auto& [name, event] : file.posteriors) {
          all.push_back({name,
                         path,
                         {event.attribute("far"), event.attribute("snr")},
                         {event.attribute("far_threshold"), event.attribute("snr_threshold")}});
        }
      });
    } catch (const InputError&) {
      // A named event's fault matters only if it is chosen, and then shows again.
      if (named.empty() || all.size() > before) throw;
    }
  }
  if (all.size() == before) all.push_back({named.empty() ? path.stem().string() : named, path});
}

/// Resolves the names that users type, which may lack the time of day.
class Directory {
 public:
  Directory(const std::vector<Candidate>& candidates, const EventList& listed) {
    for (const Candidate& candidate : candidates) present_.insert(full_name(candidate.name));
    all_ = present_;
    for (const EventList* list : {&listed, &known_events()}) {
      for (const auto& entry : *list) all_.insert(entry.first);
    }
  }

  [[nodiscard]] std::string resolve(const std::string& typed, std::string_view field) const {
    if (all_.contains(typed)) return typed;
    const std::string day = find_event_name(typed).size() == typed.size() ? typed + "_" : "";
    Names matches;
    std::ranges::copy_if(all_, std::back_inserter(matches), [&](const std::string& name) {
      return same_name(name, typed) || (!day.empty() && same_name(name.substr(0, day.size()), day));
    });
    if (matches.size() == 1) return matches[0];
    if (!matches.empty())
      throw InputError("{}: {:?} could be {}; write one in full", field, typed, listed(matches));
    throw InputError("{}: there is no event {:?}; the files hold {}", field, typed,
                     listed({present_.begin(), present_.end()}));
  }

  template <class Range>
  [[nodiscard]] std::set<std::string> resolve_all(const Range& typed,
                                                  std::string_view field) const {
    std::set<std::string> names;
    for (const std::string& name : typed) names.insert(resolve(name, field));
    return names;
  }

  [[nodiscard]] bool is_present(const std::string& name) const { return present_.contains(name); }

  void require_present(const std::set<std::string>& wanted) const {
    Names missing;
    std::ranges::set_difference(wanted, present_, std::back_inserter(missing));
    if (missing.empty()) return;
    throw InputError(
        "events: no file holds {}; add the files, or list the events under events.exclude",
        listed(missing));
  }

 private:
  std::set<std::string> present_;
  std::set<std::string> all_;
};

/// Listed FARs are rounded, so one on the threshold passes.
bool fails(const EventFacts& facts, const Threshold& threshold) {
  return facts.far > threshold.far || facts.snr < threshold.snr;
}

void require_significance(const Candidate& event, const Threshold& threshold) {
  const Threshold& stored = event.prepared_at;
  if (stored.far < threshold.far || stored.snr > threshold.snr) {
    throw InputError(
        "{}: its events were cut more strictly than the injections are; give the threshold that it "
        "was prepared with",
        event.file.string());
  }
  const bool lacks_far =
      threshold.far > 0 && std::isnan(event.facts.far) && stored.far != threshold.far;
  const bool lacks_snr =
      threshold.snr > 0 && std::isnan(event.facts.snr) && stored.snr != threshold.snr;
  if (!lacks_far && !lacks_snr) return;
  throw InputError(
      "events: the {} of {:?} is unknown, so it cannot be cut like the injections; give it in "
      "events.table",
      lacks_far ? "FAR" : "SNR", event.name);
}

/// The user's table comes before a file's own numbers, and those before the built-in list.
void add_facts(EventFacts& facts, const std::string& name, const EventList& table) {
  if (const auto known = known_events().find(name); known != known_events().end()) {
    facts.label = known->second.label;
    if (std::isnan(facts.far)) facts.far = known->second.far;
  }
  if (const auto row = table.find(name); row != table.end()) {
    if (!std::isnan(row->second.far)) facts.far = row->second.far;
    if (!std::isnan(row->second.snr)) facts.snr = row->second.snr;
  }
}

std::set<std::string> passing_rows(const EventList& table, const Threshold& threshold,
                                   double min_mass_2, const Directory& directory) {
  const bool has_masses =
      std::ranges::any_of(table, [](const auto& row) { return row.second.mass_2 > 0; });
  std::set<std::string> names;
  for (const auto& [name, facts] : table) {
    // A candidate with no mass and no file has had no parameter estimation.
    const bool massless = std::isnan(facts.mass_2);
    if (fails(facts, threshold) || (has_masses && massless && !directory.is_present(name)))
      continue;
    if (massless && min_mass_2 > 0)
      throw InputError("events.min_mass_2: the table has no mass_2_source for {:?}; add it", name);
    if (massless || facts.mass_2 >= min_mass_2) names.insert(name);
  }
  return names;
}

/// The events that the sources name, if they do, less those excluded.
std::optional<std::set<std::string>> wanted_events(const EventSources& events,
                                                   const EventList& table,
                                                   const Threshold& threshold,
                                                   const Directory& directory) {
  std::optional<std::set<std::string>> wanted;
  if (!events.selection.empty()) {
    wanted.emplace();
    for (const std::string& name : named_selection(events.selection).events) {
      if (!fails(table.contains(name) ? table.at(name) : known_events().at(name), threshold))
        wanted->insert(name);
    }
  } else if (!table.empty() && events.include.empty()) {
    wanted = passing_rows(table, threshold, events.min_mass_2, directory);
  }
  if (!events.include.empty()) {
    if (!wanted) wanted.emplace();
    wanted->merge(directory.resolve_all(events.include, "events.include"));
  }
  return wanted;
}

}  // namespace

std::vector<Candidate> find_candidates(const EventSources& sources) {
  std::vector<Candidate> all;
  for (const fs::path& path : sources.paths) {
    for (const fs::path& file : expand(path))
      in_context(file.string(), [&] { add_candidates(file, all); });
  }
  return all;
}

std::vector<Candidate> choose_events(std::vector<Candidate> candidates, const DataSources& sources,
                                     const Threshold& threshold) {
  const EventSources& events = sources.events;
  const EventList table =
      events.table.empty()
          ? EventList()
          : in_context(events.table.string(), [&] { return read_event_table(events.table); });
  const Directory directory(candidates, table);
  const std::set<std::string> excluded = directory.resolve_all(events.exclude, "events.exclude");
  auto wanted = wanted_events(events, table, threshold, directory);
  std::map<std::string, Candidate> said;
  for (const auto& [name, label] : events.label_of)
    said[directory.resolve(name, "events.label_of")].label = label;
  for (const auto& [name, prior] : events.distance_prior_of)
    said[directory.resolve(name, "events.distance_prior_of")].distance_prior = prior;
  std::set<std::string> required = wanted.value_or(std::set<std::string>());
  std::erase_if(required, [&](const std::string& name) { return excluded.contains(name); });
  for (const CounterpartSource& one : sources.counterparts) {
    const std::string name = directory.resolve(one.event, "counterparts");
    if (excluded.contains(name))
      throw InputError("counterparts: {:?} is excluded; remove it from one of the two", name);
    said[name].counterpart = &one;
    required.insert(name);
  }
  directory.require_present(required);

  std::vector<Candidate> chosen;
  std::map<std::string, fs::path> seen;
  for (Candidate& event : candidates) {
    const std::string name = full_name(event.name);
    if (excluded.contains(name) || (wanted && !required.contains(name))) continue;
    if (const auto [other, fresh] = seen.emplace(name, event.file); !fresh) {
      throw InputError(
          "{}: event {:?} is given twice, also in {}; keep one, as with a glob such as "
          "*_nocosmo.h5",
          event.file.string(), event.name, other->second.string());
    }
    add_facts(event.facts, name, table);
    std::tie(event.label, event.distance_prior, event.counterpart) =
        std::tie(said[name].label, said[name].distance_prior, said[name].counterpart);
    if (event.counterpart == nullptr || !event.counterpart->nearby) {
      require_significance(event, threshold);
      if (fails(event.facts, threshold)) continue;
    }
    chosen.push_back(std::move(event));
  }
  return chosen;
}

void require_same_runs(const std::vector<Event>& events,
                       const std::vector<double>& injection_runs) {
  std::map<Run, double> shares;
  for (const double run : injection_runs) {
    shares[run >= 0 && run < 256 ? static_cast<Run>(run) : Run::unknown] +=
        1 / static_cast<double>(injection_runs.size());
  }
  if (shares.empty() || shares.contains(Run::unknown)) return;
  std::set<Run> observed;
  for (const Event& event : events) {
    const Run run = *observed.insert(run_of(event.name)).first;
    if (run == Run::unknown) return;
    if (shares.contains(run)) continue;
    throw InputError(
        "injections: none is from {}, when {:?} was detected; use a set that covers every event's "
        "run",
        run_name(run), event.name);
  }
  for (const auto [run, share] : shares) {
    if (observed.contains(run) || share * static_cast<double>(events.size()) < kMissedEvents)
      continue;
    throw InputError(
        "injections: {:.0f}% are from {}, but no event is; use a set of the events' runs alone",
        100 * share, run_name(run));
  }
}

}  // namespace ligeia
