#pragma once

#include <string>

#include "event_file.hpp"
#include "ligeia/data/catalog.hpp"

/// From a Posterior to samples and their prior. All of this throws InputError.
namespace ligeia {

/// The columns besides masses and distance.
enum class Need : std::uint8_t { no, if_present, yes };
struct Needs {
  Need spins = Need::no;
  Need sky = Need::no;
  std::vector<Column> extras;
};

/// What a config says of an event's prior.
struct StatedPrior {
  std::string distance;    ///< Empty if nothing.
  bool overrides = false;  ///< Whether it holds even if the file tells.
  std::string masses = "components";
};

struct ReadEvent {
  MergerSamples samples;
  std::string prior;  ///< What was assumed, and why.
};

ReadEvent read_event(const EventFile& file, const std::string& label, const StatedPrior& stated,
                     const Needs& needs);

/// The first of `preferred` that the file has. With none given, its only label, or the one that the
/// LVK's release marks as combined.
std::string choose_label(const EventFile& file, const Names& preferred);

/// Reads the plain layout's columns, under their own names alone.
MergerSamples read_plain_samples(const Table& table, const Needs& needs);

/// Requires every value to have a meaning.
void check_samples(const MergerSamples& samples);

}  // namespace ligeia
