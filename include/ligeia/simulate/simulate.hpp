#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "ligeia/analysis/config_source.hpp"
#include "ligeia/data/catalog.hpp"
#include "ligeia/models/model.hpp"

namespace ligeia {

struct Simulation {
  Model model;
  std::map<std::string, double> parameters;
  std::size_t events = 100;
  std::size_t samples = 2000;        ///< Of each event's posterior.
  std::size_t injections = 200'000;  ///< Found ones.
  double sensitivity = 1;            ///< Scales the detector's reach.
  std::uint64_t seed = 0;
};

/// Puts mergers in a universe that is not uniform.
struct Placing {
  struct Choice {
    std::size_t candidate = 0;
    double redshift = 0;  ///< Close to the candidate's own.
  };
  std::size_t candidates = 0;  ///< How many found mergers of a uniform universe to choose among.
  /// Takes their redshifts, and returns one choice for each event.
  std::function<std::vector<Choice>(const std::vector<double>&)> choose;
  /// Gives an event's samples sky positions. `looseness` is its errors over those at the threshold.
  std::function<void(std::size_t number, double looseness, Event&)> locate;
};

/// A mock catalogue from the toy detector of docs/simulate.md. Events, their posterior samples and
/// the injections follow from one noise model, so a correct analysis recovers the truth. Throws
/// InputError if the population is all but undetectable.
Catalog simulate(const Simulation& simulation, const Placing& placing = {});

/// Simulates what a config describes, and writes events.h5, injections.h5 and truth.json to
/// `folder`, with survey.fits and sky_maps/ if it has galaxies. Throws InputError for a bad config
/// or, without `overwrite`, for files that are there.
void simulate_files(const ConfigSource& source, const std::filesystem::path& folder,
                    std::optional<std::uint64_t> seed, bool overwrite);

}  // namespace ligeia
