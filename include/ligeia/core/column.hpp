#pragma once

#include <string>

namespace ligeia {

/// A further property of sources that a model uses, such as an eccentricity.
struct Column {
  std::string name;  ///< As in the files of events and injections.
  double low = 0;
  double high = 1;
  /// Whether it was drawn uniformly from its range in a file that has no column NAME_prior.
  bool drawn_uniformly = false;

  [[nodiscard]] double width() const { return high - low; }
  [[nodiscard]] std::string prior_name() const { return name + "_prior"; }
  bool operator==(const Column&) const = default;
};

}  // namespace ligeia
