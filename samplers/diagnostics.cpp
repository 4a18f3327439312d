#include "ligeia/samplers/diagnostics.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/counting.hpp"
#include "normal.hpp"

namespace ligeia {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

MatrixXd split(const MatrixXd& draws) {
  MatrixXd halves(draws.rows() / 2, 2 * draws.cols());
  halves << draws.topRows(halves.rows()), draws.bottomRows(halves.rows());
  return halves;
}

MatrixXd rank_scores(const MatrixXd& draws) {
  const Index count = draws.size();
  std::vector<Index> order = counting<Index>(count);
  std::ranges::sort(order, {}, [&](Index i) { return draws(i); });
  MatrixXd scores(draws.rows(), draws.cols());
  for (Index first = 0, end = 0; first < count; first = end) {
    for (++end; end < count && draws(order[end]) == draws(order[first]);) ++end;
    const double rank = static_cast<double>(first + 1 + end) / 2;
    const double score = normal_quantile((rank - 0.375) / (static_cast<double>(count) + 0.25));
    for (Index i = first; i < end; ++i) scores(order[i]) = score;
  }
  return scores;
}

/// The variance within chains, and an estimate of the whole variance that allows for poor mixing.
struct Variances {
  explicit Variances(const MatrixXd& chains) : centred(chains.rowwise() - chains.colwise().mean()) {
    const auto length = static_cast<double>(chains.rows());
    const auto count = static_cast<double>(chains.cols());
    within = centred.squaredNorm() / (count * (length - 1));
    whole = within * (length - 1) / length +
            (chains.colwise().mean().array() - chains.mean()).square().sum() / (count - 1);
  }

  [[nodiscard]] double r_hat() const { return std::sqrt(whole / within); }

  [[nodiscard]] double autocorrelation(Index lag) const {
    const Index overlap = centred.rows() - lag;
    const double products =
        centred.topRows(overlap).cwiseProduct(centred.bottomRows(overlap)).sum();
    return lag == 0 ? 1 : 1 - (within - products / static_cast<double>(centred.size())) / whole;
  }

  /// By Geyer's initial monotone sequence.
  [[nodiscard]] double effective_size() const {
    if (!(whole > 0)) return kNaN;
    double time = -1;
    double bound = std::numeric_limits<double>::infinity();
    for (Index lag = 0;; lag += 2) {
      const double even = autocorrelation(lag);
      const double pair = even + autocorrelation(lag + 1);
      if (pair <= 0 || lag + 4 >= centred.rows()) {
        time += std::max(even, 0.0);
        break;
      }
      bound = std::min(bound, pair);
      time += 2 * bound;
    }
    const auto size = static_cast<double>(centred.size());
    return size / std::max(time, 1 / std::log10(size));
  }

  MatrixXd centred;
  double within = 0;
  double whole = 0;
};

}  // namespace

double effective_sample_size(const MatrixXd& draws) {
  return draws.rows() < 4 ? kNaN : Variances(split(draws)).effective_size();
}

Convergence diagnose(const MatrixXd& draws) {
  if (draws.rows() < 4) return {.r_hat = kNaN, .ess_bulk = kNaN, .ess_tail = kNaN};
  const MatrixXd halves = split(draws);
  const Variances bulk(rank_scores(halves));
  const Variances folded(rank_scores((halves.array() - quantile(halves, 0.5)).abs()));
  const auto tail = [&](double level) {
    return effective_sample_size((draws.array() <= quantile(draws, level)).cast<double>());
  };
  return {.r_hat = std::max(bulk.r_hat(), folded.r_hat()),
          .ess_bulk = bulk.effective_size(),
          .ess_tail = Eigen::Array2d(tail(0.05), tail(0.95)).minCoeff<Eigen::PropagateNaN>()};
}

double quantile(const MatrixXd& draws, double level) {
  if (draws.size() == 0) return kNaN;
  std::vector<double> values(draws.data(), draws.data() + draws.size());
  const double position = level * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<Index>(position);
  std::ranges::nth_element(values, below);
  if (below + 1 == values.end()) return *below;
  return std::lerp(*below, *std::min_element(below + 1, values.end()),
                   position - std::floor(position));
}

double e_bfmi(const Eigen::VectorXd& energies) {
  const Index steps = energies.size() - 1;
  if (steps < 1) return kNaN;
  return (energies.tail(steps) - energies.head(steps)).squaredNorm() /
         (energies.array() - energies.mean()).square().sum();
}

}  // namespace ligeia
