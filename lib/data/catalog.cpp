#include "ligeia/data/catalog.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/counting.hpp"

namespace ligeia {
namespace {

constexpr std::array kSampleColumns{&MergerSamples::mass_1,     &MergerSamples::mass_2,
                                    &MergerSamples::distance,   &MergerSamples::prior,
                                    &MergerSamples::a_1,        &MergerSamples::a_2,
                                    &MergerSamples::cos_tilt_1, &MergerSamples::cos_tilt_2,
                                    &MergerSamples::ra,         &MergerSamples::dec};

MergerSamples rows_between(const MergerSamples& samples, std::size_t first, std::size_t end) {
  return samples.subset(counting(end - first, first));
}

}  // namespace

MergerSamples MergerSamples::subset(const std::vector<std::size_t>& rows) const {
  MergerSamples selected{.spin_max = spin_max};
  const auto select = [&](const std::vector<double>& all) {
    std::vector<double> values(all.empty() ? 0 : rows.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = all[rows[i]];
    return values;
  };
  for (const auto column : kSampleColumns) selected.*column = select(this->*column);
  for (const ExtraColumn& extra : extras)
    selected.extras.push_back({extra.column, select(extra.values), select(extra.prior)});
  return selected;
}

void MergerSamples::append(const MergerSamples& more) {
  if (size() == 0) {
    *this = more;
    return;
  }
  const auto extend = [](std::vector<double>& values, const std::vector<double>& added) {
    values.insert(values.end(), added.begin(), added.end());
  };
  for (const auto column : kSampleColumns) extend(this->*column, more.*column);
  for (std::size_t k = 0; k < extras.size(); ++k) {
    extend(extras[k].values, more.extras[k].values);
    extend(extras[k].prior, more.extras[k].prior);
  }
}

double MergerSamples::log_distance_spread() const {
  const Eigen::ArrayXd logs = Eigen::ArrayXd::Map(distance.data(), std::ssize(distance)).log();
  return std::sqrt((logs - logs.mean()).square().mean());
}

double MergerSamples::bandwidth() const { return log_distance_spread() * std::pow(size(), -0.2); }

std::size_t Injections::size() const {
  return stored ? std::reduce(stored->sizes.begin(), stored->sizes.end()) : found.size();
}

void Injections::for_each_part(const std::function<void(const MergerSamples&)>& use) const {
  if (!stored) {
    use(found);
    return;
  }
  for (std::size_t part = 0; part < stored->sizes.size(); ++part) use(stored->read(part));
}

Injections Injections::slice(std::size_t first, std::size_t end) const {
  Injections sliced{.generated = generated, .analysis_years = analysis_years};
  if (!stored) {
    sliced.found = rows_between(found, first, end);
    return sliced;
  }
  StoredSamples own;
  std::vector<std::array<std::size_t, 3>> places;
  for (std::size_t part = 0, start = 0; part < stored->sizes.size();
       start += stored->sizes[part++]) {
    const std::size_t low = std::max(first, start);
    const std::size_t high = std::min(end, start + stored->sizes[part]);
    if (low >= high) continue;
    own.sizes.push_back(high - low);
    places.push_back({part, low - start, high - start});
  }
  own.read = [all = stored, places = std::move(places)](std::size_t index) {
    const auto [part, low, high] = places.at(index);
    return rows_between(all->read(part), low, high);
  };
  sliced.stored = std::make_shared<const StoredSamples>(std::move(own));
  return sliced;
}

MergerSamples Injections::selection(std::size_t most) const {
  const std::size_t total = size();
  const std::size_t count = std::min(most, total);
  MergerSamples selected;
  std::size_t passed = 0;
  for_each_part([&](const MergerSamples& part) {
    std::vector<std::size_t> rows;
    for (std::size_t i = selected.size(); i < count && i * total / count < passed + part.size();
         ++i)
      rows.push_back(i * total / count - passed);
    selected.append(part.subset(rows));
    passed += part.size();
  });
  return selected;
}

}  // namespace ligeia
