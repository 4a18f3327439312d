#include "ligeia/samplers/weights.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ligeia {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;

/// Eigen's own exp takes minus infinity to a tiny positive number.
ArrayXd exponential(const ArrayXd& logs) {
  return logs.unaryExpr([](double x) { return std::exp(x); });
}

}  // namespace

double log_sum(double a, double b) {
  const double top = std::max(a, b);
  return std::isinf(top) ? top : top + std::log1p(std::exp(-std::abs(a - b)));
}

double log_sum(const ArrayXd& logs) {
  if (logs.size() == 0) return -std::numeric_limits<double>::infinity();
  const double top = logs.maxCoeff();
  return std::isinf(top) ? top : top + std::log(exponential(logs - top).sum());
}

ArrayXd normalised(const ArrayXd& log_weights) {
  return exponential(log_weights - log_sum(log_weights));
}

double weighted_ess(const ArrayXd& log_weights) {
  return log_weights.isFinite().any() ? 1 / normalised(log_weights).square().sum() : 0;
}

std::vector<Index> resample(const ArrayXd& log_weights, Index count, Random& random) {
  const ArrayXd shares = normalised(log_weights) * static_cast<double>(count);
  std::vector<Index> chosen;
  double reach = random.uniform();
  for (Index i = 0; i < shares.size(); ++i) {
    reach += shares[i];
    chosen.resize(std::min(static_cast<Index>(reach), count), i);
  }
  // Rounding may leave the last place unfilled.
  if (std::ssize(chosen) < count) chosen.push_back(chosen.back());
  return chosen;
}

double largest_share(const ArrayXd& log_weights) { return normalised(2 * log_weights).maxCoeff(); }

double pareto_k(const ArrayXd& log_weights) {
  const auto positive = static_cast<double>(log_weights.isFinite().count());
  if (positive < 25) return std::nan("");
  const auto size = static_cast<Index>(std::min(positive / 5, 3 * std::sqrt(positive)));
  ArrayXd weights = normalised(log_weights);
  std::ranges::partial_sort(weights, weights.begin() + size + 1, std::greater());
  const ArrayXd excess = weights.head(size).reverse() - weights[size];
  const double quartile = excess[(size + 2) / 4 - 1];
  if (quartile <= 0) return 0;  // The largest weights are alike, so there is no tail.

  // Zhang and Stephens' posterior mean of the scale parameter, over a grid of its values.
  const auto tail = static_cast<double>(size);
  const auto shape = [&](double theta) { return (-theta * excess).log1p().mean(); };
  const double nodes = 30 + std::floor(std::sqrt(tail));
  const ArrayXd steps = ArrayXd::LinSpaced(static_cast<Index>(nodes), 0.5, nodes - 0.5);
  const ArrayXd thetas = 1 / excess[size - 1] + (1 - (nodes / steps).sqrt()) / (3 * quartile);
  const ArrayXd shapes = thetas.unaryExpr(shape);
  const double theta = (normalised(tail * ((-thetas / shapes).log() - shapes - 1)) * thetas).sum();
  return (tail * shape(theta) + 5) / (tail + 10);
}

}  // namespace ligeia
