#pragma once

#include "galaxies/luminosity_function.hpp"
#include "galaxies/redshift_prior.hpp"
#include "galaxies/survey.hpp"
#include "json_input.hpp"
#include "ligeia/analysis/config_source.hpp"
#include "ligeia/data/sources.hpp"

namespace ligeia {

/// A checked config of `ligeia galaxies`.
struct GalaxyConfig {
  enum class Fit : std::uint8_t { unused, evolving, at_median };

  Survey survey;
  /// An earlier pass's GalaxyStore, which then stands for the survey; or empty.
  std::filesystem::path store;
  FootprintOptions footprint;
  PriorOptions prior;
  Fit fit = Fit::unused;  ///< Where the prior's Schechter function comes from.
  std::optional<LuminosityOptions> luminosity;
  EventSources events;
  std::vector<std::filesystem::path> sky_maps;
  nlohmann::ordered_json resolved;
};

/// Throws InputError, naming the file and the field.
GalaxyConfig read_galaxy_config(const ConfigSource& source);

/// The object "schechter" in `config`. It is written to `resolved`.
Schechter read_schechter(const Field& config, nlohmann::ordered_json& resolved);
nlohmann::ordered_json describe(const Schechter& schechter);

}  // namespace ligeia
