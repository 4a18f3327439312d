#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "ligeia/data/catalog.hpp"
#include "ligeia/models/model.hpp"

namespace ligeia {

struct Simulation {
  Model model;
  std::map<std::string, double> parameters;
  std::size_t events = 100;
  std::size_t samples = 2000;        ///< Of each event's posterior.
  std::size_t injections = 200'000;  ///< Found ones.
  std::uint64_t seed = 0;
};

/// A mock catalogue from the toy detector of docs/simulate.md. Events, their posterior samples and
/// the injections follow from one noise model, so a correct analysis recovers the truth. Throws
/// InputError if the population is all but undetectable.
Catalog simulate(const Simulation& simulation);

/// Simulates what `config` describes, and writes events.h5 and injections.h5 to `folder`. Throws
/// InputError for a bad config or, without `overwrite`, for files that are there.
void simulate_files(const std::filesystem::path& config, const std::filesystem::path& folder,
                    std::optional<std::uint64_t> seed, bool overwrite);

}  // namespace ligeia
