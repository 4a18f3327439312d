#include <algorithm>
#include <cmath>
#include <span>

#include "ligeia/core/error.hpp"
#include "ligeia/samplers/prior.hpp"
#include "normal.hpp"

namespace ligeia {
namespace {

/// A cut normal's levels at its two ends. Above the mean it is mirrored, where they keep precision.
struct CutNormal {
  explicit CutNormal(const Distribution& d)
      : sign(d.low > d.mean ? -1 : 1),
        first(normal_cdf(sign * (d.low - d.mean) / d.sigma)),
        last(normal_cdf(sign * (d.high - d.mean) / d.sigma)) {}
  [[nodiscard]] double mass() const { return std::abs(last - first); }

  double sign;
  double first;
  double last;
};

enum Column : std::uint8_t { kValue, kDensity, kLevel };

/// The cell of a tabulated density in which a value or a level lies.
struct Cell {
  Cell(const Eigen::ArrayX3d& table, Column column, double wanted) {
    const std::span inner(&table(1, column), table.rows() - 2);
    const auto row = std::ranges::upper_bound(inner, wanted) - inner.begin();
    start = table(row, kValue);
    density = table(row, kDensity);
    level = table(row, kLevel);
    slope = (table(row + 1, kDensity) - density) / (table(row + 1, kValue) - start);
  }
  /// Never quite zero, since maps divide by it.
  [[nodiscard]] double density_at(double value) const {
    return std::max(density + slope * (value - start), 1e-100);
  }

  double start;
  double density;
  double level;
  double slope;
};

}  // namespace

Distribution Distribution::tabulated(const std::vector<double>& values,
                                     const std::vector<double>& densities) {
  Eigen::ArrayX3d rows(values.size(), 3);
  for (Eigen::Index i = 0; i < rows.rows(); ++i) {
    if (!std::isfinite(values[i] + densities[i]) || densities[i] < 0 ||
        (i > 0 && values[i] <= values[i - 1])) {
      throw InputError("row {} has {} and {}; values must rise, and no density be negative", i + 1,
                       values[i], densities[i]);
    }
    const double mass =
        i == 0 ? 0 : (values[i] - values[i - 1]) * (densities[i] + densities[i - 1]) / 2;
    rows.row(i) << values[i], densities[i], i == 0 ? 0 : rows(i - 1, kLevel) + mass;
  }
  const double total = values.empty() ? 0 : rows(rows.rows() - 1, kLevel);
  if (!(total > 0)) throw InputError("the table has no mass; give two rows or more");
  rows.rightCols<2>() /= total;
  return {.kind = Kind::tabulated,
          .low = values.front(),
          .high = values.back(),
          .table = std::make_shared<const Eigen::ArrayX3d>(rows)};
}

void Distribution::check() const {
  if (!(low < high)) {
    throw InputError("the range [{}, {}] is empty; write [low, high], or one number to fix it", low,
                     high);
  }
  if (kind == Kind::normal) {
    if (!(sigma > 0)) throw InputError("sigma is {}; it must be positive", sigma);
    if (CutNormal(*this).mass() > 1e-100) return;
    throw InputError("the normal has no mass in [{}, {}]; move its mean", low, high);
  }
  if (!std::isfinite(high - low)) throw InputError("the range must be finite");
  if (kind == Kind::log_uniform && low <= 0) {
    throw InputError("a log-uniform range must start above 0, not at {}", low);
  }
}

double Distribution::quantile(double level) const {
  if (kind == Kind::tabulated) {
    const Cell cell(*table, kLevel, level);
    const double rest = level - cell.level;
    const double root =
        std::sqrt(std::max(cell.density * cell.density + 2 * cell.slope * rest, 0.0));
    return std::clamp(cell.start + (rest > 0 ? 2 * rest / (cell.density + root) : 0), low, high);
  }
  if (kind == Kind::uniform) return low + level * (high - low);
  if (kind == Kind::log_uniform) return std::min(low * std::pow(high / low, level), high);
  const CutNormal cut(*this);
  const double score = cut.sign * normal_quantile(std::lerp(cut.first, cut.last, level));
  return std::clamp(mean + sigma * score, low, high);
}

double Distribution::level(double value) const {
  if (kind == Kind::tabulated) {
    const Cell cell(*table, kValue, value);
    return cell.level + (value - cell.start) * (cell.density + cell.density_at(value)) / 2;
  }
  if (kind == Kind::uniform) return (value - low) / (high - low);
  if (kind == Kind::log_uniform) return std::log(value / low) / std::log(high / low);
  const CutNormal cut(*this);
  return (normal_cdf(cut.sign * (value - mean) / sigma) - cut.first) / (cut.last - cut.first);
}

double Distribution::log_density_slope(double value) const {
  if (kind == Kind::uniform) return 0;
  if (kind == Kind::tabulated) {
    const Cell cell(*table, kValue, value);
    return cell.slope / cell.density_at(value);
  }
  return kind == Kind::log_uniform ? -1 / value : (mean - value) / (sigma * sigma);
}

double Distribution::log_density(double value) const {
  if (value < low || value > high) return -std::numeric_limits<double>::infinity();
  if (kind == Kind::tabulated) return std::log(Cell(*table, kValue, value).density_at(value));
  if (kind == Kind::uniform) return -std::log(high - low);
  if (kind == Kind::log_uniform) return -std::log(value * std::log(high / low));
  return normal_log_density((value - mean) / sigma) - std::log(sigma * CutNormal(*this).mass());
}

}  // namespace ligeia
