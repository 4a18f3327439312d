#include <algorithm>
#include <boost/math/tools/roots.hpp>

#include "ligeia/core/random.hpp"
#include "luminosity_function.hpp"

namespace ligeia {
namespace {

using Eigen::ArrayXXd;
using Eigen::Index;

constexpr Index kRedshiftNodes = 4096;
constexpr int kLeastRegions = 3;

/// The region of each pixel, by k-means on the footprint.
std::vector<int> split_sky(const Footprint& footprint, Index regions, Random random) {
  constexpr Index kMaxTrained = 20'000;
  constexpr int kRounds = 30;
  std::vector<sky::Pixel> shuffled = footprint.pixels;
  random.shuffle(shuffled);
  Eigen::Matrix3Xd points(3, std::min(std::ssize(shuffled), kMaxTrained));
  for (Index i = 0; i < points.cols(); ++i)
    points.col(i) = sky::centre(footprint.order, shuffled[i]);
  Eigen::Matrix3Xd centres = points.leftCols(regions);
  const auto nearest = [&](const sky::Direction& direction) {
    int region = 0;
    centres.transpose().lazyProduct(direction).maxCoeff(&region);
    return region;
  };
  for (int round = 0; round < kRounds; ++round) {
    Eigen::Matrix3Xd sums = 1e-9 * centres;
    for (const auto& point : points.colwise()) sums.col(nearest(point)) += point;
    centres = sums.colwise().normalized();
  }
  std::vector<int> region_of(footprint.threshold.size(), -1);
  for (const sky::Pixel pixel : shuffled)
    region_of[pixel] = nearest(sky::centre(footprint.order, pixel));
  return region_of;
}

/// The observed area of each region. The survey covers only a part of the pixels at its edge, and
/// their galaxies tell how much.
Eigen::ArrayXd observed_areas(const Footprint& footprint, const std::vector<int>& region_of,
                              Index regions) {
  const auto outside = [&](sky::Pixel pixel) { return pixel >= 0 && !footprint.covers(pixel); };
  Eigen::ArrayX2d pixels = Eigen::ArrayX2d::Zero(regions, 2);
  Eigen::Array2d galaxies = Eigen::Array2d::Zero();
  for (const sky::Pixel pixel : footprint.pixels) {
    const Index edge =
        std::ranges::any_of(sky::neighbours(footprint.order, pixel), outside) ? 1 : 0;
    ++pixels(region_of[pixel], edge);
    galaxies[edge] += footprint.counts[pixel];
  }
  const Eigen::Array2d density = galaxies / pixels.colwise().sum().transpose();
  const double covered = (galaxies > 0).all() ? std::min(density[1] / density[0], 1.0) : 1;
  return (pixels.col(0) + covered * pixels.col(1)) * sky::pixel_area(footprint.order);
}

/// Finds a galaxy's bin, and the volume in which the survey would have seen it.
class Binning {
 public:
  Binning(const Eigen::ArrayXd& edges, Band band, double matter, double bright, double faint)
      : edges_(edges),
        low_(edges[0]),
        range_(edges[edges.size() - 1] - low_),
        bright_(bright),
        faint_(faint) {
    const FixedCosmology cosmology = survey_cosmology(matter);
    for (Index i = 0; i <= kRedshiftNodes; ++i) {
      const double z = low_ + range_ * static_cast<double>(i) / kRedshiftNodes;
      nodes_.push_back(
          {Dimming(cosmology, band, z), std::pow(cosmology.distance(z) / (1 + z), 3) / 3});
    }
  }

  [[nodiscard]] double share_of(double z) const { return (z - low_) / range_; }
  [[nodiscard]] double dimming(double z, double colour) const {
    return at(z, [&](const Node& node) { return node.dimming(colour); });
  }

  /// Calls `use(bin, slice, 1 / Vmax per steradian)` if the galaxy has a bin at redshift `z`.
  template <class Use>
  void place(const Galaxy& galaxy, double z, const Use& use) const {
    const double share = share_of(z);
    if (share < 0 || share >= 1 || galaxy.magnitude < bright_ || galaxy.magnitude > faint_) return;
    const auto slice = static_cast<Index>(share * static_cast<double>(edges_.size() - 1));
    const double absolute = galaxy.magnitude - dimming(z, galaxy.colour);
    const double bin = (absolute - LuminosityCounts::kBrightest) / LuminosityCounts::kBinWidth;
    if (bin < 0 || bin >= LuminosityCounts::kBins) return;
    // The volume out to an edge of the slice, or to where the galaxy meets a limit before it.
    const auto volume_at = [&](double edge, double limit) {
      const auto excess = [&](double there) {
        return absolute + dimming(there, galaxy.colour) - limit;
      };
      if (excess(edge) * excess(z) < 0) {
        edge = boost::math::tools::bisect(excess, std::min(edge, z), std::max(edge, z),
                                          boost::math::tools::eps_tolerance<double>(14))
                   .first;
      }
      return at(edge, [](const Node& node) { return node.volume; });
    };
    const double volume = volume_at(edges_[slice + 1], faint_) - volume_at(edges_[slice], bright_);
    if (volume > 0) use(static_cast<Index>(bin), slice, 1 / volume);
  }

 private:
  struct Node {
    Dimming dimming;
    double volume;
  };

  template <class Value>
  [[nodiscard]] double at(double z, const Value& value) const {
    const double position = share_of(z) * kRedshiftNodes;
    const Index i = std::clamp<Index>(static_cast<Index>(position), 0, kRedshiftNodes - 1);
    const double below = value(nodes_[i]);
    return below + (value(nodes_[i + 1]) - below) * (position - static_cast<double>(i));
  }

  Eigen::ArrayXd edges_;
  double low_;
  double range_;
  double bright_;
  double faint_;
  std::vector<Node> nodes_;
};

}  // namespace

LuminosityCounts::LuminosityCounts(const GalaxyStore& store, const Footprint& footprint,
                                   const LuminosityOptions& options, int threads) {
  const double low = std::max(options.z_min, options.z_max / 50);
  const Index slices =
      std::clamp(std::lround((options.z_max - low) / options.slice_width), 1L, 200L);
  edges = Eigen::ArrayXd::LinSpaced(slices + 1, low, options.z_max);
  const double bright = options.bright_limit.value_or(footprint.brightest - 1e-6);
  const double faint = options.faint_limit.value_or(footprint.faintest + 1e-6);
  const Binning binning(edges, store.band(), options.matter, bright, faint);
  complete = Eigen::ArrayXX<bool>::NullaryExpr(kBins, slices, [&](Index bin, Index slice) {
    const double middle = (edges[slice] + edges[slice + 1]) / 2;
    const double apparent = bin_centre(bin) + binning.dimming(middle, footprint.mean_colour);
    return apparent - kBinWidth / 2 > bright && apparent + kBinWidth / 2 < faint;
  });

  const Index regions = std::min<Index>(options.regions, std::ssize(footprint.pixels) / 2);
  if (regions < kLeastRegions)
    throw InputError("luminosity_function: errors need {} regions of two pixels; raise prior.nside",
                     kLeastRegions);
  const std::vector<int> region_of = split_sky(footprint, regions, Random{options.seed});
  areas = observed_areas(footprint, region_of, regions);
  const double area = areas.sum();

  galaxies.setZero(kBins, slices);
  redshift_counts.setZero(kRedshiftNodes);
  by_region.assign(regions, galaxies);
  resampled.assign(options.resamplings, galaxies);
  const LuminosityCounts blank = *this;
  store.for_each_part(GalaxyStore::kPartOrder, threads, [&](std::span<Galaxy> part) {
    LuminosityCounts own = blank;
    Random random{options.seed, part[0].pixel};
    for (const Galaxy& galaxy : part) {
      const int region = region_of[galaxy.pixel_at(footprint.order)];
      if (region < 0 || galaxy.redshift - 5 * galaxy.error > options.z_max) continue;
      binning.place(galaxy, galaxy.redshift, [&](Index bin, Index slice, double weight) {
        own.by_region[region](bin, slice) += weight / (areas[region] * kBinWidth);
        ++own.galaxies(bin, slice);
        ++own.redshift_counts[static_cast<Index>(binning.share_of(galaxy.redshift) *
                                                 kRedshiftNodes)];
      });
      for (ArrayXXd& sums : own.resampled) {
        binning.place(galaxy, galaxy.redshift + galaxy.error * random.normal(),
                      [&](Index bin, Index slice, double weight) {
                        sums(bin, slice) += weight / (area * kBinWidth);
                      });
      }
    }
    return [this, own = std::move(own)] {
      galaxies += own.galaxies;
      redshift_counts += own.redshift_counts;
      for (std::size_t i = 0; i < by_region.size(); ++i) by_region[i] += own.by_region[i];
      for (std::size_t i = 0; i < resampled.size(); ++i) resampled[i] += own.resampled[i];
    };
  });
}

double LuminosityCounts::median_redshift(double z_max) const {
  const double width = (edges[edges.size() - 1] - edges[0]) / kRedshiftNodes;
  const Index end = std::clamp(std::lround((z_max - edges[0]) / width), 1L, kRedshiftNodes);
  Index bin = 0;
  for (double left = redshift_counts.head(end).sum() / 2; left > redshift_counts[bin]; ++bin)
    left -= redshift_counts[bin];
  return edges[0] + (static_cast<double>(bin) + 0.5) * width;
}

}  // namespace ligeia
