#pragma once

#include <array>
#include <filesystem>
#include <limits>

#include "event_samples.hpp"
#include "hdf5.hpp"
#include "injection_file.hpp"

/// Ligeia's own layout of events and injections.
namespace ligeia {

inline constexpr int kCatalogFormatVersion = 1;

struct PlainColumn {
  const char* name;
  std::vector<double> MergerSamples::* values;
  Need Needs::* need = nullptr;  ///< Null if always.
  double low = std::numeric_limits<double>::min();
  double high = std::numeric_limits<double>::max();
  const char* meaning = "positive and finite";
};
inline constexpr std::array kPlainColumns{
    PlainColumn{"mass_1", &MergerSamples::mass_1},
    PlainColumn{"mass_2", &MergerSamples::mass_2},
    PlainColumn{"luminosity_distance", &MergerSamples::distance},
    PlainColumn{"prior", &MergerSamples::prior},
    PlainColumn{"a_1", &MergerSamples::a_1, &Needs::spins, 0, 1, "in [0, 1]"},
    PlainColumn{"a_2", &MergerSamples::a_2, &Needs::spins, 0, 1, "in [0, 1]"},
    PlainColumn{"cos_tilt_1", &MergerSamples::cos_tilt_1, &Needs::spins, -1, 1, "in [-1, 1]"},
    PlainColumn{"cos_tilt_2", &MergerSamples::cos_tilt_2, &Needs::spins, -1, 1, "in [-1, 1]"},
    PlainColumn{"ra", &MergerSamples::ra, &Needs::sky, -6.3, 6.3, "in radians"},
    PlainColumn{"dec", &MergerSamples::dec, &Needs::sky, -1.571, 1.571, "in radians"}};

/// Numbers that describe an event. Those that are kUnknown are not written.
using Attributes = std::map<std::string, double>;

/// `attributes` has an entry for each event, or is empty.
void write_events(const std::vector<const Event*>& events,
                  const std::vector<Attributes>& attributes, const std::filesystem::path& file);
void write_injections(const InjectionSet& set, const std::filesystem::path& file);

}  // namespace ligeia
