#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "ligeia/data/catalog.hpp"

/// From the files that users bring to a Catalog. docs/data.md gives the layouts and the rules.
namespace ligeia {

/// What counts as detected, among events and injections alike. kUnknown leaves a limit out.
struct Threshold {
  double far = kUnknown;  ///< Per year.
  double snr = kUnknown;
  /// Stands in for `far` among injections that no search was run on, as in O1 and O2.
  double semianalytic_snr = kUnknown;
};

struct EventSources {
  std::vector<std::filesystem::path> paths;  ///< Files, folders or globs.
  std::vector<std::string> labels;           ///< In order of preference.
  std::map<std::string, std::string> label_of;
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  std::string selection;        ///< One of selection_names(), or empty.
  std::filesystem::path table;  ///< A GWOSC event table, or empty.
  double min_mass_2 = 0;        ///< Of the table's source-frame median, in Msun.
  std::size_t max_samples = std::numeric_limits<std::size_t>::max();
  std::uint64_t sample_seed = 0;
  /// For files that do not tell, and for single events whatever their files tell.
  std::string distance_prior;
  std::map<std::string, std::string> distance_prior_of;
  std::string mass_prior = "components";  ///< Or "chirp_mass", for files that do not tell.
};

std::vector<std::string> selection_names();

struct CounterpartSource {
  std::string event;
  double ra = 0;   ///< Radians.
  double dec = 0;  ///< Radians.
  Counterpart counterpart;
  bool nearby = false;  ///< See Catalog::nearby.
};

/// Where the hosts of dark sirens are, and how samples meet them.
struct HostSources {
  enum class Method : std::uint8_t { smoothed, samples, kernel_density };
  std::filesystem::path prior;  ///< A line-of-sight redshift prior, or empty for uniform hosts.
  Method method = Method::smoothed;
  std::vector<std::filesystem::path> sky_maps;  ///< Files, folders or globs.
  /// If set, the seed that shuffles the pixels of the footprint.
  std::optional<std::uint64_t> scramble;
  /// Whether the prior may serve a cosmology that it was not built for.
  bool any_cosmology = false;
};

struct DataSources {
  EventSources events;
  std::filesystem::path injections;  ///< Empty if all events are nearby.
  Threshold threshold;
  std::vector<CounterpartSource> counterparts;
  HostSources hosts;
  bool spins = false;          ///< Whether they are needed.
  std::vector<Column> extras;  ///< The further columns that are.
};

struct LoadedData {
  std::shared_ptr<const Catalog> catalog;
  /// What was read and assumed, and checksums of the numbers: `inputs` in docs/files.md.
  nlohmann::ordered_json inputs;
  /// If set, `catalog` is only a thinned stand-in for the whole.
  std::shared_ptr<const Shard> shard;

  /// The same for a terminal, if anything was assumed.
  [[nodiscard]] std::string describe() const;
};

/// Of the numbers that the likelihood sees, whatever their files and the events' order.
nlohmann::ordered_json checksums(const Catalog& catalog);

// All of these throw InputError.
/// `reduce` is handed each event of the population as soon as it is read and summed up in `inputs`.
LoadedData load_data(const DataSources& sources, const std::function<void(Event&)>& reduce = {});

/// The events alone, with their sky positions.
std::vector<Event> load_placed_events(const EventSources& sources);

/// Writes events.h5 and injections.h5 in the plain layout.
LoadedData prepare_data(const DataSources& sources, const std::filesystem::path& folder,
                        bool overwrite);
void write_catalog(const Catalog& catalog, const std::filesystem::path& folder);

/// What a file holds, and how it would be read.
std::string inspect_file(const std::filesystem::path& file);

}  // namespace ligeia
