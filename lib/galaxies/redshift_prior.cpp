#include "redshift_prior.hpp"

#include <algorithm>
#include <numbers>

#include "ligeia/core/parallel.hpp"
#include "prior_file.hpp"

namespace ligeia {
namespace {

using Eigen::ArrayXd;
using Eigen::ArrayXf;
using Eigen::ArrayXXd;
using Eigen::Index;
using Json = nlohmann::ordered_json;

constexpr double kLeastNodes = 200;
constexpr double kMaxNodes = 16384;
constexpr double kNodesPerError = 2;
/// A galaxy's Gaussian ends this many sigma out.
constexpr double kReach = 5;
/// The check is reported at about this many redshifts.
constexpr Index kReportedNodes = 100;

/// The rows of one part of the sky, and their share of the check.
struct Rows {
  std::vector<sky::Pixel> pixels;
  Eigen::ArrayXXf ratios;  ///< [nodes, pixels].
  /// Of the coarse pixels' means, weighted by area, under each of the checked cuts: [nodes, cuts].
  ArrayXXd sums;
  ArrayXXd squares;
};

class Builder {
 public:
  Builder(const Footprint& footprint, Band band, const PriorOptions& options)
      : footprint_(footprint), options_(options), cosmology_(survey_cosmology(options.matter)) {
    const double range = options.z_max - options.z_min;
    const double finest = std::max(footprint.least_error, options.min_error);
    const double count =
        std::clamp(std::ceil(kNodesPerError * range / finest), kLeastNodes, kMaxNodes);
    step_ = range / count;
    least_error_ = std::max(finest, step_);
    const Index nodes = static_cast<Index>(count) + (options.z_min > 0 ? 1 : 0);
    grid = {.order = footprint.order,
            .matter = options.matter,
            .redshifts =
                ArrayXd::LinSpaced(nodes, options.z_min > 0 ? options.z_min : step_, options.z_max),
            .resolution = least_error_ / options.z_max};
    redshifts_ = grid.redshifts.cast<float>();
    dimming_.resize(nodes, 4);
    volume_.resize(nodes);
    uniform_.resize(nodes);
    threshold_dimming_.resize(nodes);
    for (Index i = 0; i < nodes; ++i) {
      const double z = grid.redshifts[i];
      const Dimming dimming(cosmology_, band, z);
      dimming_.row(i) = Eigen::Array4d::Map(dimming.coefficients.data()).cast<float>();
      threshold_dimming_[i] = options.threshold_k_correction
                                  ? dimming(footprint.mean_colour)
                                  : Dimming(cosmology_, Band::none, z)(0);
      numbers_.emplace_back(options.schechter, z, 0);
      weights_.emplace_back(options.schechter, z, options.luminosity_weight);
      volume_[i] = volume_per_redshift(cosmology_, z) * sky::pixel_area(footprint.order);
      uniform_[i] = volume_[i] * weights_.back().total();
    }
    if (!(uniform_ > 0).all() || !uniform_.allFinite())
      throw InputError(
          "schechter: it gives no hosts between its magnitudes; check m_star and the ends");
    for (const double z_max : options.z_maxima())
      ends.push_back((grid.redshifts <= z_max + step_ / 2).count());
  }

  [[nodiscard]] Rows build(std::span<Galaxy> part) const {
    const ArrayXXd zeros = ArrayXXd::Zero(volume_.size(), std::ssize(ends));
    Rows rows{.sums = zeros, .squares = zeros};
    for_each_pixel(
        part, footprint_.coarse_order, [&](sky::Pixel coarse, std::span<Galaxy> /*own*/) {
          const auto at = [&](sky::Pixel first) {
            return std::ranges::lower_bound(
                footprint_.pixels, sky::at_order(first, footprint_.coarse_order, footprint_.order));
          };
          rows.pixels.insert(rows.pixels.end(), at(coarse), at(coarse + 1));
        });
    rows.ratios.setZero(volume_.size(), std::ssize(rows.pixels));
    Index first = 0;
    for_each_pixel(part, footprint_.coarse_order, [&](sky::Pixel coarse, std::span<Galaxy> own) {
      const auto begin = rows.pixels.begin() + first;
      const auto end =
          std::lower_bound(begin, rows.pixels.end(),
                           sky::at_order(coarse + 1, footprint_.coarse_order, footprint_.order));
      if (begin == end) return;
      const double threshold = footprint_.threshold[*begin];
      ArrayXd found = ArrayXd::Zero(volume_.size());
      for_each_pixel(own, footprint_.order, [&](sky::Pixel pixel, std::span<Galaxy> galaxies) {
        const Index column = std::lower_bound(begin, end, pixel) - rows.pixels.begin();
        found += add_galaxies(galaxies, threshold, rows.ratios.col(column)).cast<double>();
      });
      complete(found, threshold, rows.ratios.middleCols(first, end - begin), rows);
      first += end - begin;
    });
    return rows;
  }

  PriorGrid grid;
  std::vector<Index> ends;  ///< How many nodes each of the checked cuts keeps.

 private:
  /// The integral of a galaxy's Gaussian over z > 0, times the volume if it is a likelihood.
  [[nodiscard]] double normaliser(double z, double error) const {
    const double norm = error * std::sqrt(2 * std::numbers::pi);
    if (!options_.errors_as_likelihood)
      return norm * std::erfc(-z / error / std::numbers::sqrt2) / 2;
    double total = 0;
    for (int k = -4; k <= 4; ++k) {
      const double there = z + k * error;
      if (there > 0) total += std::exp(-k * k / 2.0) * volume_per_redshift(cosmology_, there);
    }
    return total * error * sky::pixel_area(footprint_.order);
  }

  /// Adds the galaxies' weights per redshift to `hosts`, and returns their number per redshift.
  [[nodiscard]] ArrayXf add_galaxies(std::span<const Galaxy> galaxies, double threshold,
                                     Eigen::Ref<ArrayXf> hosts) const {
    const Index nodes = hosts.size();
    const auto node_at = [&](double z) {
      return static_cast<Index>(std::clamp<double>(std::ceil((z - grid.redshifts[0]) / step_), 0,
                                                   static_cast<double>(nodes)));
    };
    const auto m_star = static_cast<float>(options_.schechter.m_star);
    const auto brightest = static_cast<float>(options_.schechter.brightest);
    const auto faintest = static_cast<float>(options_.schechter.faintest);
    const auto power = static_cast<float>(options_.luminosity_weight * kEFoldsPerMagnitude);
    const ArrayXf volume = volume_.cast<float>();
    ArrayXf numbers = ArrayXf::Zero(nodes);
    ArrayXf absolutes(nodes);
    ArrayXf densities(nodes);
    for (const Galaxy& galaxy : galaxies) {
      const double error = std::max<double>(galaxy.error, least_error_);
      const Index first = node_at(galaxy.redshift - kReach * error);
      const Index size = node_at(galaxy.redshift + kReach * error) - first;
      if (galaxy.magnitude > threshold || size == 0) continue;
      const auto term = [&](Index j) { return dimming_.col(j).segment(first, size); };
      const float c = galaxy.colour;
      auto absolute = absolutes.head(size);
      auto density = densities.head(size);
      absolute = galaxy.magnitude - (term(0) + c * (term(1) + c * (term(2) + c * term(3))));
      density = ((redshifts_.segment(first, size) - galaxy.redshift).square() *
                 static_cast<float>(-0.5 / (error * error)))
                    .exp() *
                static_cast<float>(1 / normaliser(galaxy.redshift, error));
      if (options_.errors_as_likelihood) density *= volume.segment(first, size);
      // Beyond the bright end, one star or wrong magnitude could outweigh a whole survey.
      density = (absolute > brightest && absolute < faintest).select(density, 0);
      numbers.segment(first, size) += density;
      hosts.segment(first, size) += density * (power * (m_star - absolute.max(brightest))).exp();
    }
    return numbers;
  }

  /// Takes the hosts of a coarse pixel's own pixels to ratios, with those that the survey missed.
  void complete(const ArrayXd& found, double threshold, Eigen::Ref<Eigen::ArrayXXf> hosts,
                Rows& rows) const {
    ArrayXd missed(volume_.size());
    ArrayXd predicted(volume_.size());
    for (Index i = 0; i < missed.size(); ++i) {
      const double limit = threshold - threshold_dimming_[i];
      missed[i] = 1 - weights_[i].up_to(limit) / weights_[i].total();
      predicted[i] = volume_[i] * numbers_[i].up_to(limit) * static_cast<double>(hosts.cols());
    }
    const auto area = static_cast<double>(hosts.cols());
    const ArrayXd seen = hosts.cast<double>().rowwise().mean() / uniform_;
    double scale = 1;
    for (Index cut = 0; cut < std::ssize(ends); ++cut) {
      const auto integral = [&](const ArrayXd& values) {
        return values.head(ends[cut]).sum() - (values[0] + values[ends[cut] - 1]) / 2;
      };
      if (options_.by_counts)
        scale = integral(found) * step_ > 1e-6 ? integral(predicted) / integral(found) : 0;
      rows.sums.col(cut) += area * (scale * seen + missed);
      rows.squares.col(cut) += area * (scale * seen + missed).square();
    }
    hosts.colwise() *= (scale / uniform_).cast<float>().eval();
    hosts.colwise() += missed.max(0).cast<float>().eval();
  }

  const Footprint& footprint_;
  const PriorOptions& options_;
  FixedCosmology cosmology_;
  double step_ = 0;
  double least_error_ = 0;
  // At each node:
  ArrayXf redshifts_;
  Eigen::ArrayX4f dimming_;
  ArrayXd threshold_dimming_;
  ArrayXd volume_;   ///< Of a pixel, per redshift.
  ArrayXd uniform_;  ///< The weight of its hosts in a uniform universe.
  std::vector<LuminosityIntegral> numbers_;
  std::vector<LuminosityIntegral> weights_;
};

/// A cut passes if the footprint's mean is within its coarse pixels' spread of uniform at every
/// redshift.
Json check_uniformity(const Builder& builder, const std::vector<double>& z_maxima,
                      const ArrayXXd& mean, const ArrayXXd& mean_square) {
  const ArrayXXd spread = (mean_square - mean.square()).max(0).sqrt();
  Json check{{"recommended_z_max", nullptr}};
  for (Index cut = 0; cut < mean.cols(); ++cut) {
    const ArrayXd deviation = (mean.col(cut).head(builder.ends[cut]) - 1).abs();
    const ArrayXd own_spread = spread.col(cut).head(builder.ends[cut]);
    // Where no galaxy reaches, there is no spread to judge by.
    const double pull = (own_spread > 1e-3).select(deviation / own_spread, 0).maxCoeff();
    check["cuts"].push_back(
        {{"z_max", z_maxima[cut]}, {"deviation", deviation.maxCoeff()}, {"in_spreads", pull}});
    if (pull <= 1) check["recommended_z_max"] = z_maxima[cut];
  }
  for (Index i = 0; i < mean.rows(); i += mean.rows() / kReportedNodes) {
    check["redshift"].push_back(builder.grid.redshifts[i]);
    check["mean"].push_back(mean(i, mean.cols() - 1));
    check["spread"].push_back(spread(i, mean.cols() - 1));
  }
  return check;
}

}  // namespace

std::vector<double> PriorOptions::z_maxima() const {
  const double step = z_max - z_min >= 0.15 && z_max <= 1 ? 0.05 : (z_max - z_min) / 5;
  std::vector<double> cuts;
  for (int k = 1; z_min + (k + 0.5) * step < z_max; ++k) cuts.push_back(z_min + k * step);
  cuts.push_back(z_max);
  return cuts;
}

Json build_prior(const GalaxyStore& store, const Footprint& footprint, const PriorOptions& options,
                 const Json& settings, const std::filesystem::path& file, int threads) {
  const Builder builder(footprint, store.band(), options);
  ArrayXXd sums = ArrayXXd::Zero(builder.grid.redshifts.size(), std::ssize(builder.ends));
  ArrayXXd squares = sums;
  write_prior(file, builder.grid, settings, [&](const AddRows& add) {
    store.for_each_part(footprint.coarse_order, threads, [&](std::span<Galaxy> part) {
      const FlushDenormals flush;
      return [&, rows = builder.build(part)] {
        if (!rows.pixels.empty()) add(rows.pixels, rows.ratios);
        sums += rows.sums;
        squares += rows.squares;
      };
    });
  });
  const auto count = static_cast<double>(footprint.pixels.size());
  return check_uniformity(builder, options.z_maxima(), sums / count, squares / count);
}

}  // namespace ligeia
