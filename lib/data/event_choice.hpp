#pragma once

#include <string>
#include <vector>

#include "known_events.hpp"
#include "ligeia/data/sources.hpp"

namespace ligeia {

/// An event that some file holds.
struct Candidate {
  std::string name;
  std::filesystem::path file;
  EventFacts facts;
  Threshold prepared_at;  ///< What its file was cut at, if that is known.
  const CounterpartSource* counterpart = nullptr;
  std::string label;           ///< From label_of, or else empty.
  std::string distance_prior;  ///< Likewise.
};

/// Every event in the sources' files, with no samples read. Throws InputError.
std::vector<Candidate> find_candidates(const EventSources& sources);

/// Those that the lists and the threshold leave, with what the sources say of each.
/// Throws InputError.
std::vector<Candidate> choose_events(std::vector<Candidate> candidates, const DataSources& sources,
                                     const Threshold& threshold);

/// Throws InputError unless the events come from the runs of the injections, each a Run.
void require_same_runs(const std::vector<Event>& events, const std::vector<double>& injection_runs);

}  // namespace ligeia
