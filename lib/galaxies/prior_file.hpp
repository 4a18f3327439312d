#pragma once

#include <Eigen/Core>
#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>
#include <vector>

#include "sky.hpp"

namespace ligeia {

/// What the rows of a line-of-sight redshift prior share.
struct PriorGrid {
  int order = 0;
  /// Om0 of the flat LCDM that it was built for; NaN if that was another cosmology.
  double matter = 0;
  /// Ascending. Beyond their ends, hosts are uniform in comoving volume.
  Eigen::ArrayXd redshifts;
  /// The width in ln z of the finest feature.
  double resolution = 0;
};

/// For some pixels, the density of hosts against redshift over that of a uniform universe. In the
/// others it is 1.
struct PriorFile {
  /// Ligeia's own file, or gwcosmo's. It throws InputError, as does `row`.
  explicit PriorFile(const std::filesystem::path& file);

  PriorGrid grid;
  std::vector<sky::Pixel> pixels;  ///< Ascending.
  /// Of `pixels[index]`. It is quickest in order.
  std::function<Eigen::ArrayXf(std::size_t index)> row;
};

/// Takes ascending pixels, and their rows as columns.
using AddRows = std::function<void(const std::vector<sky::Pixel>&, Eigen::ArrayXXf)>;
void write_prior(const std::filesystem::path& file, const PriorGrid& grid,
                 const nlohmann::ordered_json& settings,
                 const std::function<void(const AddRows&)>& fill);

}  // namespace ligeia
