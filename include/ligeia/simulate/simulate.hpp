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
#include "ligeia/simulate/network.hpp"

namespace ligeia {

struct Simulation {
  Model model;
  std::map<std::string, double> parameters;
  std::size_t events = 100;
  std::size_t samples = 2000;        ///< Of each event's posterior.
  std::size_t injections = 200'000;  ///< Found ones.
  std::optional<Network> network;    ///< Without one, a toy detector observes.
  double sensitivity = 1;            ///< Scales the toy's reach.
  std::uint64_t seed = 0;
  int threads = 1;  ///< They do not change the result.
};

struct Mock {
  Catalog catalog;
  /// With a network: each event's true source, under bilby's names, and its SNRs.
  std::map<std::string, std::vector<double>> sources;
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

/// A mock catalogue as docs/simulate.md describes it. Events, their posterior samples and
/// the injections follow from one noise model, so a correct analysis recovers the truth. Throws
/// InputError if the population is all but undetectable.
Mock simulate(const Simulation& simulation, const Placing& placing = {});

/// Simulates what a config describes, and writes events.h5, injections.h5 and truth.json to
/// `folder`, with further files for a network or for galaxies. Throws InputError for a bad config
/// or, without `overwrite`, for files that are there.
void simulate_files(const ConfigSource& source, const std::filesystem::path& folder,
                    std::optional<std::uint64_t> seed, int threads, bool overwrite);

}  // namespace ligeia
