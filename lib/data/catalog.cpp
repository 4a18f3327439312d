#include "ligeia/data/catalog.hpp"

#include <Eigen/Core>
#include <cmath>

namespace ligeia {

MergerSamples MergerSamples::subset(const std::vector<std::size_t>& rows) const {
  using Self = MergerSamples;
  MergerSamples selected{.spin_max = spin_max};
  const auto select = [&](const std::vector<double>& all) {
    std::vector<double> values(all.empty() ? 0 : rows.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = all[rows[i]];
    return values;
  };
  for (const auto column :
       {&Self::mass_1, &Self::mass_2, &Self::distance, &Self::prior, &Self::a_1, &Self::a_2,
        &Self::cos_tilt_1, &Self::cos_tilt_2, &Self::ra, &Self::dec}) {
    selected.*column = select(this->*column);
  }
  for (const ExtraColumn& extra : extras)
    selected.extras.push_back({extra.column, select(extra.values), select(extra.prior)});
  return selected;
}

double MergerSamples::log_distance_spread() const {
  const Eigen::ArrayXd logs = Eigen::ArrayXd::Map(distance.data(), std::ssize(distance)).log();
  return std::sqrt((logs - logs.mean()).square().mean());
}

double MergerSamples::bandwidth() const { return log_distance_spread() * std::pow(size(), -0.2); }

}  // namespace ligeia
