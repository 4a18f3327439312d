#include "ligeia/data/catalog.hpp"

#include <Eigen/Core>
#include <cmath>

namespace ligeia {

MergerSamples MergerSamples::subset(const std::vector<std::size_t>& rows) const {
  using Self = MergerSamples;
  MergerSamples selected{.spin_max = spin_max};
  for (const auto column :
       {&Self::mass_1, &Self::mass_2, &Self::distance, &Self::prior, &Self::a_1, &Self::a_2,
        &Self::cos_tilt_1, &Self::cos_tilt_2, &Self::ra, &Self::dec}) {
    const std::vector<double>& all = this->*column;
    if (all.empty()) continue;
    (selected.*column).reserve(rows.size());
    for (const std::size_t row : rows) (selected.*column).push_back(all[row]);
  }
  return selected;
}

double MergerSamples::log_distance_spread() const {
  const Eigen::ArrayXd logs = Eigen::ArrayXd::Map(distance.data(), std::ssize(distance)).log();
  return std::sqrt((logs - logs.mean()).square().mean());
}

double MergerSamples::bandwidth() const { return log_distance_spread() * std::pow(size(), -0.2); }

}  // namespace ligeia
