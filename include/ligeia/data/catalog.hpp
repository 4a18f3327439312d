#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ligeia/core/column.hpp"
#include "ligeia/data/hosts.hpp"

namespace ligeia {

inline constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

struct ExtraColumn {
  Column column;
  std::vector<double> values;
  /// The density that they were drawn under, given the rest of their samples.
  std::vector<double> prior;
};

/// Monte Carlo samples of mergers, as the detectors see them.
struct MergerSamples {
  std::vector<double> mass_1;    ///< Detector frame, Msun.
  std::vector<double> mass_2;    ///< Detector frame, Msun; at most mass_1.
  std::vector<double> distance;  ///< GW luminosity distance, Mpc.
  /// The density that the samples were drawn under, per Msun^2 and Mpc, over that of isotropic
  /// spins with magnitudes uniform up to spin_max.
  std::vector<double> prior;

  // Each of the rest may be empty.
  std::vector<double> a_1;
  std::vector<double> a_2;
  std::vector<double> cos_tilt_1;
  std::vector<double> cos_tilt_2;
  std::vector<double> ra;   ///< Radians.
  std::vector<double> dec;  ///< Radians.
  double spin_max = 0.99;
  std::vector<ExtraColumn> extras;  ///< One for each of Model::columns().

  /// Null where the hosts are uniform in comoving volume.
  std::shared_ptr<const HostRatios> hosts;
  /// Each sample's row of `hosts`. Empty if its event's patches take the rows in turn instead.
  std::vector<std::uint32_t> host_rows;

  [[nodiscard]] std::size_t size() const { return prior.size(); }
  [[nodiscard]] bool has_spins() const { return a_1.size() == size(); }
  /// Those rows, with no hosts.
  [[nodiscard]] MergerSamples subset(const std::vector<std::size_t>& rows) const;
  /// Adds rows that have the same columns, or gives an empty set theirs. Neither may have hosts.
  void append(const MergerSamples& more);
  /// The standard deviation of ln D.
  [[nodiscard]] double log_distance_spread() const;
  /// The width in ln D that the samples can resolve, by Scott's rule.
  [[nodiscard]] double bandwidth() const;
};

/// The cosmological redshift of an event's host, and its Gaussian error.
struct Counterpart {
  double redshift = 0;
  double sigma = 0;
};

/// One detection's posterior samples. Their prior may lack a constant factor.
struct Event {
  std::string name;
  MergerSamples samples;
  /// The samples then lie along its line of sight.
  std::optional<Counterpart> counterpart;
  /// If there are any, the event's term is a kernel density estimate in each.
  std::vector<SkyPatch> patches;
};

/// Samples that stay in their file, and are read a part at a time. They have no hosts or extras.
struct StoredSamples {
  std::vector<std::size_t> sizes;  ///< Of each part; none is zero.
  /// Any thread may call it.
  std::function<MergerSamples(std::size_t part)> read;
};

/// The simulated signals that a search found, out of `generated`.
struct Injections {
  MergerSamples found;  ///< Empty if they are `stored`.
  double generated = 0;
  double analysis_years = 0;
  std::shared_ptr<const StoredSamples> stored;
  /// In a stand-in: each weighs as this many together, and counts as that many in the variance.
  int merged = 1;

  /// The number found, wherever they are.
  [[nodiscard]] std::size_t size() const;
  /// Calls `use` with `found`, or with each stored part in turn.
  void for_each_part(const std::function<void(const MergerSamples&)>& use) const;
  /// Those from `first` to before `end`, out of the same number generated, and with no hosts.
  [[nodiscard]] Injections slice(std::size_t first, std::size_t end) const;
  /// At most `most` of them, evenly spaced and with no hosts.
  [[nodiscard]] MergerSamples selection(std::size_t most) const;

  /// Times R0 in 1/Gpc^3/yr and the mean weight, this is the expected number of detections.
  [[nodiscard]] double exposure() const { return analysis_years * 1e-9; }
};

struct Catalog {
  std::vector<Event> events;
  Injections injections;
  /// Bright sirens outside the population, so near that their selection depends on distance alone.
  std::vector<Event> nearby;
  MergerSamples sources;  ///< Of a mock: each event's true source.

  /// Of all `events` together.
  [[nodiscard]] std::size_t event_samples() const {
    std::size_t count = 0;
    for (const Event& event : events) count += event.samples.size();
    return count;
  }

  /// Each event's samples, then Injections::found.
  [[nodiscard]] std::vector<const MergerSamples*> groups() const {
    std::vector<const MergerSamples*> all;
    all.reserve(events.size() + 1);
    for (const Event& event : events) all.push_back(&event.samples);
    all.push_back(&injections.found);
    return all;
  }

  /// Of the events, and then of the nearby ones.
  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> all;
    for (const auto* list : {&events, &nearby}) {
      for (const Event& event : *list) all.push_back(event.name);
    }
    return all;
  }
};

/// What one of R ranks holds in full of a catalogue that is divided among them.
struct Shard {
  /// For rank r, the events r, r + R and so on, and a slice of the injections.
  std::shared_ptr<const Catalog> own;
  /// Of the whole catalogue: each event's samples, and then the injections generated.
  std::vector<double> counts;
};

}  // namespace ligeia
