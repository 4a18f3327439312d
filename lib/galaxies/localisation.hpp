#pragma once

#include "footprint.hpp"
#include "ligeia/data/catalog.hpp"
#include "sky_map.hpp"

namespace ligeia {

/// How well an event is placed. Sizes are of the smallest region that holds 90% of it.
struct Localisation {
  double area = 0;    ///< Square degrees.
  double volume = 0;  ///< Mpc^3 of luminosity distance; NaN if that is not known.
  double in_footprint = 0;
  /// At most kSketchPixels, of kSketchOrder, that show where it lies.
  std::vector<sky::Pixel> sketch;

  static constexpr int kSketchOrder = 6;
  static constexpr std::size_t kSketchPixels = 100;
};

Localisation localise(const SkyMap& map, const Footprint& footprint);
/// From the distances to each sample's neighbours.
Localisation localise(const MergerSamples& samples, const Footprint& footprint);

}  // namespace ligeia
