#pragma once

#include <optional>

#include "footprint.hpp"

namespace ligeia {

struct LuminosityOptions {
  double matter = 0.3065;
  double z_min = 0;
  double z_max = 0;
  double slice_width = 0.025;
  int regions = 20;
  int resamplings = 8;
  /// Of apparent magnitude. If unset, the survey's extremes.
  std::optional<double> bright_limit;
  std::optional<double> faint_limit;
  std::uint64_t seed = 0;
};

/// 1/Vmax estimates in bins of absolute magnitude and slices of redshift, in h^3/Mpc^3 per
/// magnitude.
struct LuminosityCounts {
  static constexpr double kBrightest = -30;
  static constexpr double kBinWidth = 0.2;
  static constexpr Eigen::Index kBins = 100;
  static constexpr double bin_centre(Eigen::Index bin) {
    return kBrightest + (static_cast<double>(bin) + 0.5) * kBinWidth;
  }

  /// Throws InputError if the footprint is too small to give errors.
  LuminosityCounts(const GalaxyStore& store, const Footprint& footprint,
                   const LuminosityOptions& options, int threads);

  /// The galaxies' median redshift, of those under `z_max`.
  [[nodiscard]] double median_redshift(double z_max) const;

  Eigen::ArrayXd edges;  ///< Of the slices.
  Eigen::ArrayXd areas;  ///< Of the sky's regions, in steradians.
  // Each of these is [bins, slices].
  Eigen::ArrayXXd galaxies;
  std::vector<Eigen::ArrayXXd> by_region;
  /// Of the whole footprint, with each redshift scattered by its error once more.
  std::vector<Eigen::ArrayXXd> resampled;
  /// Whether the survey sees all of a bin at the middle of its slice.
  Eigen::ArrayXX<bool> complete;
  Eigen::ArrayXd redshift_counts;  ///< In even bins from the first edge to the last.
};

struct LuminosityFunction {
  Schechter evolving;
  /// Its values at the galaxies' median redshift, with no evolution.
  Schechter at_median;
  /// `luminosity_function` in docs/galaxies.md.
  nlohmann::ordered_json findings;
};

/// Fits each slice, and then lines through them. The table has a row for each of `z_maxima`, of
/// which the last is the slices' end. Throws InputError if too few slices can be fitted.
LuminosityFunction fit_luminosity_function(const LuminosityCounts& counts,
                                           const std::vector<double>& z_maxima);

}  // namespace ligeia
