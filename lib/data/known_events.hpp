#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "ligeia/data/catalog.hpp"
#include "table.hpp"

/// Events' names, runs and significances.
namespace ligeia {

/// Observing runs, as far as sets of injections tell them apart. Prepared files store the numbers.
enum class Run : std::uint8_t { unknown, o1_o2, o3, o4a, o4b, later };
std::string run_name(Run run);
Run run_at(double gps_time);
/// By the date in a name such as GW150914_095045.
Run run_of(const std::string& event);

/// The GWYYMMDD or GWYYMMDD_HHMMSS in `text`, or else empty.
std::string find_event_name(const std::string& text);
/// A known event's name with its time of day. GW190521 is GW190521_030229, as at GWOSC.
std::string full_name(const std::string& event);

struct EventFacts {
  double far = kUnknown;  ///< Per year.
  double snr = kUnknown;
  double mass_2 = kUnknown;  ///< Source frame, Msun.
  std::string label;         ///< The one that the GWTC-4.0 population paper used.
};
/// By full_name().
using EventList = std::map<std::string, EventFacts>;

/// The candidates of GWTC-1 to 4.0 with a FAR under 1 per year.
const EventList& known_events();

struct Selection {
  Names events;
  double far = kUnknown;
};
/// Throws InputError for an unknown name.
Selection named_selection(const std::string& name);

/// A GWOSC export, or any table of `name` and `far` or `snr`. Of several rows of one event, the
/// latest version's counts. Throws InputError.
EventList read_event_table(const std::filesystem::path& file);

}  // namespace ligeia
