#pragma once

#include <cstdint>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "ligeia/analysis/config_source.hpp"
#include "ligeia/data/sources.hpp"
#include "ligeia/likelihood/siren_problem.hpp"
#include "ligeia/samplers/sampler.hpp"

namespace ligeia {

/// A checked analysis, as docs/config.md describes it.
struct Config {
  std::filesystem::path file;
  DataSources data;
  Population population;
  Prior prior;
  Stability stability;
  /// A program may put its own sampler here, and its name in resolved["sampler"]["name"].
  SamplerFactory sampler;
  int refinement = 0;
  int thinning = 0;  ///< Zero leaves it to SirenProblem::usual_thinning().
  std::optional<std::uint64_t> seed;
  /// The config with every default filled in, but for the seed.
  nlohmann::ordered_json resolved;
  std::shared_ptr<Gpu> gpu;  ///< Null for the CPU.
  std::shared_ptr<Ranks>
      ranks;             ///< If set, they share the one problem that is made of this config.
  bool sharded = false;  ///< Whether `ranks` divide the samples too. Only a run allows it.
  /// Of users' own components, by their references in `resolved`.
  std::map<std::string, std::string> checksums;
  /// If set, `data` is not read again.
  std::optional<LoadedData> loaded;

  /// `threads` thin a shard's injections. Throws InputError.
  [[nodiscard]] LoadedData load(int threads = 1) const;
};

/// With `gpu`, the analysis runs on that card, and defaults suit it. Throws InputError, naming the
/// file and the field.
Config read_config(const ConfigSource& source, const std::shared_ptr<Gpu>& gpu = nullptr);

/// Equal for configs that load the same data.
std::string data_key(const Config& config);

/// Takes the "sampler" of `source`. Throws InputError.
void replace_sampler(Config& config, const ConfigSource& source);

/// Of a config that need have no model or priors. Throws InputError.
DataSources read_data_config(const ConfigSource& source);

/// How to sample a log density that is none of Ligeia's.
struct SamplingConfig {
  Prior prior;
  std::map<std::string, double> fixed;
  SamplerFactory sampler;
};
/// From "priors" of the parameters `names`, "constraints" and "sampler". Throws InputError.
SamplingConfig read_sampling_config(const ConfigSource& source,
                                    const std::vector<std::string>& names);

SirenProblem make_problem(const Config& config, const LoadedData& data, int threads);

/// Reads the config's data first. Throws InputError.
SirenProblem load_problem(const Config& config, int threads);

/// What each of the config's ranks but the first does while that one runs, fits or scans. Throws
/// InputError if it reads another analysis than theirs.
void follow_leader(const Config& config, int threads);

}  // namespace ligeia
