#include <algorithm>
#include <cmath>

#include "ligeia/samplers/diagnostics.hpp"

namespace ligeia {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;

constexpr Index kNodes = 2048;

}  // namespace

KernelDensity kernel_density(const Eigen::MatrixXd& draws, double ess) {
  const double low = draws.minCoeff();
  const double step = std::max(draws.maxCoeff() - low, 1e-12) / (kNodes - 1);
  const ArrayXd index = ArrayXd::LinSpaced(kNodes, 0, kNodes - 1);
  ArrayXd counts = ArrayXd::Zero(kNodes);
  for (const double value : draws.reshaped()) ++counts[std::lround((value - low) / step)];
  // Silverman's rule.
  const double spread = std::min(std::sqrt((draws.array() - draws.mean()).square().mean()),
                                 (quantile(draws, 0.75) - quantile(draws, 0.25)) / 1.34);
  const double width = std::max(0.9 * spread * std::pow(std::fmax(ess, 1), -0.2) / step, 1.0);
  const ArrayXd kernel =
      (-0.5 * (ArrayXd::LinSpaced(2 * kNodes, 0, 2 * kNodes - 1) / width).square()).max(-100).exp();
  ArrayXd density = ArrayXd::Zero(kNodes);
  for (Index i = 0; i < kNodes; ++i) {
    if (counts[i] == 0) continue;
    density.tail(kNodes - i) += counts[i] * kernel.head(kNodes - i);
    density.head(i) += counts[i] * kernel.segment(1, i).reverse();
    density +=
        counts[i] * (kernel.segment(i, kNodes) + kernel.segment(kNodes - 1 - i, kNodes).reverse());
  }
  return {low + step * index, density / (density.sum() * step)};
}

double mode(const Eigen::MatrixXd& draws, double ess) {
  const auto [nodes, density] = kernel_density(draws, ess);
  Index top = 0;
  density.maxCoeff(&top);
  return nodes[top];
}

std::array<double, 2> shortest_interval(const Eigen::MatrixXd& draws, double share, double ess) {
  const auto [nodes, density] = kernel_density(draws, ess);
  ArrayXd levels(kNodes);
  levels[0] = 0;
  for (Index i = 1; i < kNodes; ++i) levels[i] = levels[i - 1] + (density[i - 1] + density[i]) / 2;
  levels /= levels[kNodes - 1];
  double shortest = HUGE_VAL;
  double start = 0;
  for (Index first = 0, end = 1; levels[first] + share < 1; ++first) {
    while (levels[end] < levels[first] + share) ++end;
    const double length = static_cast<double>(end - first) -
                          (levels[end] - levels[first] - share) / (levels[end] - levels[end - 1]);
    if (length < shortest) std::tie(shortest, start) = std::pair(length, levels[first]);
  }
  return {quantile(draws, start), quantile(draws, start + share)};
}

}  // namespace ligeia
