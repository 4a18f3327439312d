#include <Eigen/Cholesky>
#include <boost/math/tools/minima.hpp>

#include "core/to_list.hpp"
#include "luminosity_function.hpp"

namespace ligeia {
namespace {

using Counts = LuminosityCounts;
using Eigen::Array3d;
using Eigen::ArrayXd;
using Eigen::ArrayXXd;
using Eigen::Index;
using Json = nlohmann::ordered_json;

/// A bin with fewer galaxies is not fitted, nor a slice with fewer such bins.
constexpr double kLeastGalaxies = 20;
constexpr Index kLeastBins = 6;
/// No fainter bin is trusted.
constexpr double kFaintest = -17;
/// A bin this far below the peak, and three Poisson errors more, is a downturn.
constexpr double kDownturn = 0.15;
/// The correction for redshift errors is of first order, and this share of it counts as an error.
constexpr double kUncertainCorrection = 1.0 / 3;

/// The intercept and slope of a weighted straight line.
Eigen::Vector2d fit_line(const ArrayXd& x, const ArrayXd& y, const ArrayXd& weights) {
  Eigen::MatrixX2d design(x.size(), 2);
  design << weights.sqrt(), weights.sqrt() * x;
  return (design.transpose() * design)
      .ldlt()
      .solve(design.transpose() * (weights.sqrt() * y).matrix());
}

/// log10 phi*, M* and alpha. Given M*, the logarithm of Phi is linear in the other two.
Array3d fit_schechter(const ArrayXd& magnitudes, const ArrayXd& log_phi, const ArrayXd& weights) {
  Eigen::Vector2d line;
  const auto misfit = [&](double m_star) {
    const ArrayXd log_x = kEFoldsPerMagnitude * (m_star - magnitudes);
    const ArrayXd x = log_x.exp();
    // The mean of an exponential over a bin exceeds its value at the centre.
    const ArrayXd half = (x * (kEFoldsPerMagnitude * Counts::kBinWidth / 2)).min(20).max(1e-6);
    const ArrayXd y = log_phi + x - (half.sinh() / half).log() - std::log(kEFoldsPerMagnitude);
    line = fit_line(log_x, y, weights);
    return (weights * (y - line[0] - line[1] * log_x).square()).sum();
  };
  const double m_star =
      boost::math::tools::brent_find_minima(misfit, magnitudes[0] - 2, magnitudes[0] + 4, 24).first;
  misfit(m_star);
  return {line[0] / std::numbers::ln10, m_star, line[1] - 1};
}

/// The same estimate from all the data, then with each region left out, then from each resampling.
class Variants {
 public:
  explicit Variants(const Counts& counts)
      : regions_(counts.areas.size()), resamplings_(std::ssize(counts.resampled)) {
    const double area = counts.areas.sum();
    ArrayXXd total = ArrayXXd::Zero(Counts::kBins, counts.galaxies.cols());
    for (Index r = 0; r < regions_; ++r) total += counts.areas[r] * counts.by_region[r];
    phi.emplace_back(total / area);
    for (Index r = 0; r < regions_; ++r)
      phi.emplace_back((total - counts.areas[r] * counts.by_region[r]) / (area - counts.areas[r]));
    phi.insert(phi.end(), counts.resampled.begin(), counts.resampled.end());
  }

  /// Of rows that each hold a quantity's variants. Scattering the redshifts once more shows what
  /// their errors did in the first place, and that is taken off.
  [[nodiscard]] ArrayXd value(const ArrayXXd& rows) const {
    if (resamplings_ == 0) return rows.col(0);
    return 2 * rows.col(0) - rows.rightCols(resamplings_).rowwise().mean();
  }
  /// The regions' jackknife, the resamplings' scatter, and a share of what value() takes off.
  [[nodiscard]] ArrayXd error(const ArrayXXd& rows) const {
    const auto variance = [](const ArrayXXd& part) -> ArrayXd {
      return (part.colwise() - part.rowwise().mean()).square().rowwise().mean();
    };
    const ArrayXd jackknife =
        static_cast<double>(regions_ - 1) * variance(rows.middleCols(1, regions_));
    if (resamplings_ == 0) return jackknife.sqrt();
    const ArrayXd systematic = kUncertainCorrection * (value(rows) - rows.col(0));
    return (jackknife + variance(rows.rightCols(resamplings_)) + systematic.square()).sqrt();
  }

  /// [3, variants] of log10 phi*, M* and alpha, as each value and its error.
  [[nodiscard]] Json describe(const ArrayXXd& rows) const {
    const Array3d values = value(rows);
    const Array3d errors = error(rows);
    const double phi_star = std::pow(10, values[0]);
    return {{"phi_star", {phi_star, phi_star * std::numbers::ln10 * errors[0]}},
            {"m_star", {values[1], errors[1]}},
            {"alpha", {values[2], errors[2]}}};
  }

  [[nodiscard]] ArrayXXd of_slice(Index slice) const {
    return ArrayXXd::NullaryExpr(Counts::kBins, std::ssize(phi), [&](Index bin, Index variant) {
      return phi[variant](bin, slice);
    });
  }

  std::vector<ArrayXXd> phi;

 private:
  Index regions_;
  Index resamplings_;
};

/// The last bin that the survey sees whole or, if selection turns the counts down before it, their
/// peak.
Index faintest_bin(const Counts& counts, const ArrayXXd& phi, Index slice) {
  Index peak = 0;
  Index last = 0;
  for (Index bin = 0; Counts::bin_centre(bin) < kFaintest; ++bin) {
    if (!counts.complete(bin, slice)) continue;
    const double noise = std::sqrt(2 / std::max(counts.galaxies(peak, slice), 1.0));
    if (phi(bin, slice) < (1 - kDownturn - 3 * noise) * phi(peak, slice)) return peak;
    if (phi(bin, slice) > phi(peak, slice)) peak = bin;
    last = bin;
  }
  return last;
}

/// Returns [3, variants], or nothing if the slice has too few galaxies.
ArrayXXd fit_slice(const Counts& counts, const Variants& variants, Index slice, Json& findings) {
  const ArrayXXd phi = variants.of_slice(slice);
  const ArrayXd errors = variants.error(phi);
  const Index last = faintest_bin(counts, variants.phi[0], slice);
  std::vector<Index> seen;
  std::vector<Index> fitted;
  for (Index bin = 0; bin < Counts::kBins; ++bin) {
    if (counts.galaxies(bin, slice) > 0) seen.push_back(bin);
    if (bin <= last && counts.complete(bin, slice) &&
        counts.galaxies(bin, slice) >= kLeastGalaxies && phi.row(bin).minCoeff() > 0)
      fitted.push_back(bin);
  }
  const ArrayXd centres =
      ArrayXd::NullaryExpr(Counts::kBins, [](Index bin) { return Counts::bin_centre(bin); });
  findings = {{"redshifts", {counts.edges[slice], counts.edges[slice + 1]}},
              {"magnitude", to_list(centres(seen))},
              {"phi", to_list(phi(seen, 0))},
              {"error", to_list(errors(seen))}};
  if (std::ssize(fitted) < kLeastBins) return {};
  const ArrayXd poisson = counts.galaxies(fitted, slice).inverse();
  const ArrayXd weights = (errors(fitted) / phi(fitted, 0)).square().max(poisson).inverse();
  ArrayXXd fits(3, phi.cols());
  for (Index v = 0; v < phi.cols(); ++v)
    fits.col(v) = fit_schechter(centres(fitted), phi(fitted, v).log() + poisson / 2, weights);
  findings.update(variants.describe(fits));
  return fits;
}

/// From the first empty bin, of all slices up to `z_max`, to the last that is trusted at the median
/// redshift.
std::pair<double, double> magnitude_range(const Counts& counts, const ArrayXXd& phi, double z_max) {
  const Index slices = counts.galaxies.cols();
  const auto slice_at = [&](double z) {
    return (counts.edges.segment(1, slices - 1) < z - 1e-9).count();
  };
  const Index last = faintest_bin(counts, phi, slice_at(counts.median_redshift(z_max)));
  Index empty = last;
  while (empty > 0 && counts.galaxies.row(empty).head(slice_at(z_max) + 1).any()) --empty;
  return {Counts::bin_centre(empty), Counts::bin_centre(last) + Counts::kBinWidth / 2};
}

}  // namespace

LuminosityFunction fit_luminosity_function(const Counts& counts,
                                           const std::vector<double>& z_maxima) {
  const Variants variants(counts);
  LuminosityFunction result{.findings = {{"evolution", {}}, {"table", {}}, {"slices", {}}}};
  const double z0 = counts.median_redshift(z_maxima.back());
  std::vector<ArrayXXd> fits;
  std::vector<double> offsets;
  for (Index slice = 0; slice < counts.galaxies.cols(); ++slice) {
    const ArrayXXd fit =
        fit_slice(counts, variants, slice, result.findings["slices"].emplace_back());
    if (fit.size() == 0) continue;
    fits.push_back(fit);
    offsets.push_back((counts.edges[slice] + counts.edges[slice + 1]) / 2 - z0);
  }
  if (fits.empty()) {
    throw InputError("luminosity_function: no slice has {} bins of {} galaxies; raise slice_width",
                     kLeastBins, kLeastGalaxies);
  }

  // One slice shows no evolution.
  ArrayXXd intercepts = fits[0];
  ArrayXXd slopes = 0 * fits[0];
  for (Index p = 0; p < 3 && fits.size() > 1; ++p) {
    const ArrayXXd rows = ArrayXXd::NullaryExpr(
        std::ssize(fits), slopes.cols(), [&](Index slice, Index v) { return fits[slice](p, v); });
    const ArrayXd weights = variants.error(rows).max(1e-6).square().inverse();
    for (Index v = 0; v < rows.cols(); ++v) {
      const Eigen::Vector2d line =
          fit_line(ArrayXd::Map(offsets.data(), rows.rows()), rows.col(v), weights);
      intercepts(p, v) = line[0];
      slopes(p, v) = line[1];
    }
  }

  for (const double z_max : z_maxima) {
    const double median = counts.median_redshift(z_max);
    const ArrayXXd there = intercepts + slopes * (median - z0);
    const auto [brightest, faintest] = magnitude_range(counts, variants.phi[0], z_max);
    Json row{{"z_max", z_max}, {"z_median", median}};
    row.update(variants.describe(there));
    row.update({{"brightest", brightest}, {"faintest", faintest}});
    result.findings["table"].push_back(row);
    const Array3d values = variants.value(there);
    result.at_median = {std::pow(10, values[0]), values[1], values[2], brightest, faintest, median};
  }
  const Array3d rates = variants.value(slopes);
  const Array3d errors = variants.error(slopes);
  result.evolving = result.at_median;
  result.evolving.p_phi = rates[0];
  result.evolving.q_m = rates[1];
  result.evolving.q_alpha = rates[2];
  result.findings["evolution"] = {{"z0", z0},
                                  {"p_phi", {rates[0], errors[0]}},
                                  {"q_m", {rates[1], errors[1]}},
                                  {"q_alpha", {rates[2], errors[2]}}};
  return result;
}

}  // namespace ligeia
