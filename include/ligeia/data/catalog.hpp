#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

namespace ligeia {

/// Monte Carlo samples of mergers, as the detectors see them.
struct MergerSamples {
  std::vector<double> mass_1;    ///< Detector frame, Msun.
  std::vector<double> mass_2;    ///< Detector frame, Msun; at most mass_1.
  std::vector<double> distance;  ///< GW luminosity distance, Mpc.
  /// The density that the samples were drawn under, per Msun^2 and Mpc.
  std::vector<double> prior;

  [[nodiscard]] std::size_t size() const { return prior.size(); }
};

/// One detection's posterior samples. Their prior may lack a constant factor.
struct Event {
  std::string name;
  MergerSamples samples;
};

/// The simulated signals that a search found, out of `generated`.
struct Injections {
  MergerSamples found;
  double generated = 0;
  double analysis_years = 0;
};

struct Catalog {
  std::vector<Event> events;
  Injections injections;

  /// Each event's samples, then the found injections: the groups that the likelihood sums over.
  [[nodiscard]] std::vector<const MergerSamples*> groups() const {
    std::vector<const MergerSamples*> all;
    all.reserve(events.size() + 1);
    for (const Event& event : events) all.push_back(&event.samples);
    all.push_back(&injections.found);
    return all;
  }
};

/// Reads and checks files in the layout of docs/files.md. Throws InputError.
Catalog read_catalog(const std::vector<std::filesystem::path>& event_files,
                     const std::filesystem::path& injection_file);

void write_events(const std::vector<Event>& events, const std::filesystem::path& file);
void write_injections(const Injections& injections, const std::filesystem::path& file);

}  // namespace ligeia
