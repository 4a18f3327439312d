#pragma once

#include <optional>
#include <vector>

#include "store.hpp"

namespace ligeia {

struct FootprintOptions {
  int order = 7;
  /// Thresholds and normalisations are shared within its pixels. At most `order`.
  int coarse_order = 5;
  /// A coarse pixel with fewer is outside the footprint.
  int min_galaxies = 10;
  /// The apparent magnitude to which the survey is complete. If unset, each coarse pixel's median.
  std::optional<double> threshold;
};

/// Where a survey has looked, and how deep.
struct Footprint {
  Footprint(const GalaxyStore& store, const FootprintOptions& options, int threads);

  [[nodiscard]] bool covers(sky::Pixel pixel) const { return !std::isnan(threshold[pixel]); }
  [[nodiscard]] double area() const {
    return static_cast<double>(pixels.size()) * sky::pixel_area(order);
  }
  /// HEALPix maps of FOOTPRINT, THRESHOLD and GALAXIES.
  void write(const std::filesystem::path& file) const;

  int order;
  int coarse_order;
  std::vector<float> threshold;  ///< Of each pixel; NaN outside.
  std::vector<float> counts;     ///< Of each pixel's galaxies, at any magnitude and redshift.
  std::vector<sky::Pixel> pixels;
  double brightest = HUGE_VAL;  ///< Of all apparent magnitudes.
  double faintest = -HUGE_VAL;
  double least_error = HUGE_VAL;
  double mean_colour = 0;
};

}  // namespace ligeia
