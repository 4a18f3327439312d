#include "sightlines.hpp"

#include <algorithm>

namespace ligeia {
namespace {

using Eigen::Index;

/// The smoothing's Gaussian ends this many widths out.
constexpr double kSmoothingReach = 4.5;
constexpr double kNodesPerWidth = 2.5;

double coordinate(double z) { return std::log(std::max(std::log1p(z), HostRatios::kLeastLog1pZ)); }

/// Takes a row on the prior's redshifts, linear between them and zero beyond, to its Gaussian
/// means.
Eigen::SparseMatrix<float, Eigen::RowMajor> resampling(const Eigen::ArrayXd& redshifts,
                                                       const HostRatios& nodes, double width) {
  Eigen::SparseMatrix<float, Eigen::RowMajor> matrix(static_cast<Index>(nodes.nodes),
                                                     redshifts.size());
  const auto above = [&](double z) {
    return std::ranges::upper_bound(redshifts, z) - redshifts.begin();
  };
  Eigen::ArrayXd weights;
  for (Index row = 0; row < matrix.rows(); ++row) {
    const auto redshift = [&](double score) {
      return std::expm1(nodes.log1p_z(row) * std::exp(score * width));
    };
    const Index first = std::max<Index>(above(redshift(-kSmoothingReach)) - 1, 0);
    const Index end = std::min(above(redshift(kSmoothingReach)) + 1, redshifts.size());
    weights.setZero(end - first);
    // Enough points to resolve both the Gaussian and the prior's nodes.
    const Index points = 4 * weights.size() + 64;
    double total = 0;
    for (Index k = 0, next = first; k < points; ++k) {
      const double score =
          kSmoothingReach * ((2 * static_cast<double>(k) + 1) / static_cast<double>(points) - 1);
      const double weight = std::exp(-score * score / 2);
      const double z = redshift(score);
      total += weight;
      while (next < end && redshifts[next] <= z) ++next;
      if (next == first || next == end) continue;
      const double share = (z - redshifts[next - 1]) / (redshifts[next] - redshifts[next - 1]);
      weights[next - 1 - first] += weight * (1 - share);
      weights[next - first] += weight * share;
    }
    matrix.startVec(row);
    for (Index i = 0; i < weights.size(); ++i)
      matrix.insertBack(row, first + i) = static_cast<float>(weights[i] / total);
  }
  matrix.finalize();
  return matrix;
}

}  // namespace

HostRatios Sightlines::nodes_for(const PriorGrid& prior, double smoothing) {
  const double step = std::max(smoothing, prior.resolution) / kNodesPerWidth;
  const double margin = kSmoothingReach * smoothing + 2 * step;
  const double origin = std::max(coordinate(prior.redshifts[0]) - margin, coordinate(0));
  const double span = coordinate(prior.redshifts.maxCoeff()) + margin - origin;
  return {.origin = origin, .step = step, .nodes = static_cast<std::size_t>(span / step) + 2};
}

Sightlines::Sightlines(const PriorGrid& prior, int order, std::vector<sky::Pixel> pixels,
                       HostRatios nodes, double smoothing)
    : per_pixel_(sky::pixel_count(prior.order) / (order < 0 ? 1 : sky::pixel_count(order))),
      pixels_(std::move(pixels)),
      // Interpolation between the nodes blurs as well, with a sixth of a squared step.
      resampling_(resampling(prior.redshifts, nodes,
                             std::sqrt(std::max(smoothing * smoothing - nodes.step * nodes.step / 6,
                                                nodes.step * nodes.step / 100)))),
      result_{std::move(nodes), std::vector<std::uint32_t>(pixels_.size())} {
  result_.hosts.values.assign(result_.hosts.nodes, 1);
}

void Sightlines::add(sky::Pixel pixel, const Eigen::ArrayXf& excess) {
  for (; current_ < pixels_.size() && pixel >= (pixels_[current_] + 1) * per_pixel_; ++current_)
    end_row();
  if (current_ == pixels_.size()) return;
  const sky::Pixel within = pixel - pixels_[current_] * per_pixel_;
  if (within < 0) return;
  if (sum_.size() == 0) sum_.setZero(excess.size());
  const double share =
      shares.empty() ? 1 / static_cast<double>(per_pixel_) : shares[current_ * per_pixel_ + within];
  sum_ += share * excess.cast<double>();
}

void Sightlines::end_row() {
  if (sum_.size() == 0) return;
  HostRatios& hosts = result_.hosts;
  result_.rows[current_] = static_cast<std::uint32_t>(hosts.rows());
  const Eigen::VectorXf excess = resampling_ * sum_.cast<float>().matrix().eval();
  for (const float value : excess)
    hosts.values.push_back(std::max(1 + value, HostRatios::kLeastRatio));
  sum_.resize(0);
}

Sightlines::Result Sightlines::finish() && {
  end_row();
  result_.hosts.values.shrink_to_fit();
  return std::move(result_);
}

}  // namespace ligeia
