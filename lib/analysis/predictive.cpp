#include "predictive.hpp"

#include <algorithm>

#include "posterior_file.hpp"

namespace ligeia {
namespace {

using Eigen::ArrayXd;
using Eigen::ArrayXXd;
using Eigen::Index;

/// Of the primary mass, chirp mass, ratio and redshift: [draws * picks, events].
std::array<ArrayXXd, 4> read_quantities(const std::filesystem::path& file, const std::string& group,
                                        Index events) {
  const std::vector<Variable> picks =
      read_variables(file, group, {"mass_1_source", "mass_2_source", "redshift"});
  const auto part = [&](std::size_t i) -> ArrayXXd {
    return picks[i].values.reshaped(picks[i].values.size() / events, events);
  };
  const ArrayXXd mass = part(0);
  const ArrayXXd ratio = part(1) / mass;
  return {mass, mass * ratio.pow(0.6) / (1 + ratio).pow(0.2), ratio, part(2)};
}

/// Anderson and Darling's distance of one catalogue from the sorted `reference`.
double distance(ArrayXd values, const ArrayXd& reference) {
  std::ranges::sort(values);
  const ArrayXd levels = values.unaryExpr([&](double value) {
    const auto [first, end] = std::ranges::equal_range(reference, value);
    const auto below = static_cast<double>((first - reference.begin()) + (end - reference.begin()));
    return (below + 1) / static_cast<double>(2 * reference.size() + 2);
  });
  const auto count = static_cast<double>(values.size());
  const ArrayXd odd = ArrayXd::LinSpaced(values.size(), 1, 2 * count - 1);
  return -count - (odd * (levels.log() + (-levels.reverse()).log1p())).mean();
}

/// How often a predicted catalogue is further from its draw's detections than an observed one is.
double p_value(const ArrayXXd& observed, const ArrayXXd& predicted) {
  double further = 0;
  for (Index first = 0; first + kPicks <= observed.rows(); first += kPicks) {
    ArrayXd reference = predicted.middleRows(first, kPicks).reshaped();
    std::ranges::sort(reference);
    const auto distances = [&](const ArrayXXd& catalogs) -> ArrayXd {
      return ArrayXd::NullaryExpr(kPicks, [&](Index i) {
        return distance(catalogs.row(first + i).transpose(), reference);
      });
    };
    const ArrayXd replicas = distances(predicted);
    for (const double seen : distances(observed))
      further += (replicas >= seen).cast<double>().mean();
  }
  return further / static_cast<double>(observed.rows());
}

}  // namespace

nlohmann::ordered_json predictive_p_values(const std::filesystem::path& file, Index events) {
  const auto observed = read_quantities(file, "events", events);
  const auto predicted = read_quantities(file, "predicted", events);
  nlohmann::ordered_json values;
  // At one draw, distances rank as redshifts do.
  for (std::size_t i = 0;
       const char* name : {"primary_mass", "chirp_mass", "mass_ratio", "distance"}) {
    values[name] = p_value(observed.at(i), predicted.at(i));
    ++i;
  }
  return values;
}

}  // namespace ligeia
