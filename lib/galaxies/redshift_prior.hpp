#pragma once

#include "footprint.hpp"

namespace ligeia {

/// docs/galaxies.md gives the formulas.
struct PriorOptions {
  double matter = 0.3065;
  double z_min = 0;
  double z_max = 0;
  /// A host's weight goes as its luminosity to this power.
  double luminosity_weight = 1;
  /// Whether the galaxies of each coarse pixel are scaled to the number that the Schechter function
  /// predicts. If not, its phi* is trusted.
  bool by_counts = true;
  /// Whether a galaxy's Gaussian is the likelihood of its redshift, and not the posterior.
  bool errors_as_likelihood = false;
  /// Errors are raised to this: 150 km/s of peculiar velocity.
  double min_error = 5e-4;
  bool threshold_k_correction = false;
  Schechter schechter;

  /// The cuts that are checked, ascending. The last is `z_max`.
  [[nodiscard]] std::vector<double> z_maxima() const;
};

/// Writes a PriorFile, with `settings` in it. Returns its check against a uniform universe:
/// `uniformity` in docs/galaxies.md.
nlohmann::ordered_json build_prior(const GalaxyStore& store, const Footprint& footprint,
                                   const PriorOptions& options,
                                   const nlohmann::ordered_json& settings,
                                   const std::filesystem::path& file, int threads);

}  // namespace ligeia
