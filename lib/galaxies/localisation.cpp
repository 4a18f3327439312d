#include "localisation.hpp"

#include <algorithm>

namespace ligeia {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;

constexpr double kLevel = 0.9;
constexpr Index kMaxSamples = 2000;
constexpr Index kNeighbours = 16;

/// The squared distance from each column to its kNeighbours-th nearest.
ArrayXd neighbourhoods(const Eigen::MatrixXd& points) {
  return ArrayXd::NullaryExpr(points.cols(), [&](Index i) {
    ArrayXd squares = (points.colwise() - points.col(i)).colwise().squaredNorm();
    std::ranges::nth_element(squares, squares.begin() + kNeighbours);
    return squares[kNeighbours];
  });
}

/// The sum of the least of the sizes that each sample stands for.
double credible_size(ArrayXd sizes) {
  std::ranges::sort(sizes);
  return sizes.head(std::lround(kLevel * static_cast<double>(sizes.size()))).sum() / kNeighbours;
}

template <class PixelAt>
std::vector<sky::Pixel> sketch_of(std::size_t count, const PixelAt& pixel_at) {
  std::vector<sky::Pixel> pixels(std::min(count, Localisation::kSketchPixels));
  for (std::size_t i = 0; i < pixels.size(); ++i) pixels[i] = pixel_at(i * count / pixels.size());
  return pixels;
}

}  // namespace

Localisation localise(const SkyMap& map, const Footprint& footprint) {
  Localisation found{map.area(kLevel) / std::pow(sky::kDegree, 2), map.volume(kLevel)};
  for (const sky::Pixel pixel : footprint.pixels)
    found.in_footprint += map.probability(footprint.order, pixel);
  const std::vector<sky::Pixel> region = map.region(kLevel, Localisation::kSketchOrder);
  found.sketch = sketch_of(region.size(), [&](std::size_t i) { return region[i]; });
  return found;
}

Localisation localise(const MergerSamples& samples, const Footprint& footprint) {
  const Index all = std::ssize(samples.prior);
  double inside = 0;
  for (Index i = 0; i < all; ++i)
    inside +=
        footprint.covers(sky::pixel_at(footprint.order, samples.ra[i], samples.dec[i])) ? 1 : 0;
  inside /= static_cast<double>(all);
  const Index count = std::min(all, kMaxSamples);
  const std::vector<sky::Pixel> sketch = sketch_of(samples.size(), [&](std::size_t i) {
    return sky::pixel_at(Localisation::kSketchOrder, samples.ra[i], samples.dec[i]);
  });
  if (count < 10 * kNeighbours) return {NAN, NAN, inside, sketch};

  Eigen::MatrixXd points(4, count);
  for (Index k = 0; k < count; ++k) {
    const Index i = k * all / count;
    points.col(k) << sky::direction(samples.ra[i], samples.dec[i]), std::log(samples.distance[i]);
  }
  const double area = credible_size(std::numbers::pi * neighbourhoods(points.topRows(3)));
  if (area == 0) return {0, 0, inside, sketch};
  // Scaled so that the event is about as deep as it is wide. A Gaussian's area is 14.5 sigma^2.
  const double scale = std::sqrt(area / 14.5) / samples.log_distance_spread();
  const ArrayXd cubes = (3 * points.row(3).array()).exp();
  points.row(3) *= scale;
  const ArrayXd balls = 4 * std::numbers::pi / 3 * neighbourhoods(points).pow(1.5);
  return {area / std::pow(sky::kDegree, 2), credible_size(balls * cubes / scale), inside, sketch};
}

}  // namespace ligeia
