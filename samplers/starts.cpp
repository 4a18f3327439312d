#include "starts.hpp"

#include <cmath>
#include <limits>

#include "ligeia/core/error.hpp"

namespace ligeia {
namespace {

constexpr int kDrawsPerStart = 128;
constexpr int kMaxAttempts = 8;
constexpr double kPenalty = 100;
constexpr std::uint64_t kStream = std::numeric_limits<std::uint64_t>::max();

}  // namespace

Eigen::MatrixXd find_starts(Problem& problem, int count, std::uint64_t seed,
                            EvaluationCounts& evaluations) {
  const Prior& prior = problem.prior();
  Random random{seed, kStream};
  Eigen::MatrixXd starts(count, prior.dimension());
  Eigen::ArrayXd scores = Eigen::ArrayXd::Constant(count, -std::numeric_limits<double>::infinity());
  Eigen::MatrixXd positions(count * kDrawsPerStart, prior.dimension());
  Eigen::MatrixXd points = positions;
  for (int attempt = 0; attempt < kMaxAttempts && !scores.allFinite(); ++attempt) {
    for (Eigen::Index i = 0; i < positions.rows(); ++i) {
      positions.row(i) = prior.draw_unbounded(random);
      points.row(i) = prior.from_unbounded(positions.row(i));
    }
    const std::vector<Evaluation> results = problem.evaluate(points, {});
    evaluations.value += points.rows();
    for (Eigen::Index i = 0; i < positions.rows(); ++i) {
      const double score = results[i].log_likelihood - penalty(results[i].margins, kPenalty);
      evaluations.not_a_number += std::isnan(results[i].log_likelihood) ? 1 : 0;
      if (score > scores[i % count]) {
        scores[i % count] = score;
        starts.row(i % count) = positions.row(i);
      }
    }
  }
  Eigen::Index best = 0;
  if (!std::isfinite(scores.maxCoeff(&best))) {
    throw InputError("{}", problem.explain_rejection(points));
  }
  for (int i = 0; i < count; ++i) {
    if (!std::isfinite(scores[i])) starts.row(i) = starts.row(best);
  }
  return starts;
}

}  // namespace ligeia
