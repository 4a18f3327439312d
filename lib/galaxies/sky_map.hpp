#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sky.hpp"

namespace ligeia {

/// An event's probability on the sky, flat or multi-order, perhaps with distances.
class SkyMap {
 public:
  struct Cell {
    sky::Pixel pixel = 0;
    int order = 0;
    double probability = 0;
    /// p(D) = norm D^2 Normal(D | mean, sigma), in Mpc. The norm is zero if that is not known.
    double mean = 0;
    double sigma = 0;
    double norm = 0;

    [[nodiscard]] double density() const { return probability / sky::pixel_area(order); }
    [[nodiscard]] sky::Pixel start() const { return sky::at_order(pixel, order, sky::kMaxOrder); }
  };

  /// Throws InputError, naming the file.
  explicit SkyMap(const std::filesystem::path& file);
  /// Normalises cells that do not overlap.
  explicit SkyMap(std::vector<Cell> cells);

  /// As a multi-order map, with no distances.
  void write(const std::filesystem::path& file) const;

  [[nodiscard]] double probability(int order, sky::Pixel pixel) const;
  /// Of the smallest region that holds `level` of the probability, in steradians.
  [[nodiscard]] double area(double level) const;
  /// The same in Mpc^3 of luminosity distance; NaN with no distances.
  [[nodiscard]] double volume(double level) const;
  /// The pixels of that region, ascending.
  [[nodiscard]] std::vector<sky::Pixel> region(double level, int order) const;

 private:
  [[nodiscard]] double probability_before(sky::Pixel start) const;

  std::vector<Cell> cells_;  ///< By their starts. Those with no probability are left out.
  std::vector<double> before_;
};

/// The FITS files among files, folders and globs, each with the name of its event: a GW name in the
/// file's own, or else that up to the first dot. Throws InputError.
std::vector<std::pair<std::string, std::filesystem::path>> find_sky_maps(
    const std::vector<std::filesystem::path>& paths);

}  // namespace ligeia
