#include "starts.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ligeia/core/error.hpp"

namespace ligeia {
namespace {

constexpr int kDrawsPerStart = 128;
/// With so many draws that pass for each start, the others are left out.
constexpr int kLeastChoice = 4;
constexpr int kMaxAttempts = 8;
constexpr double kStartPenalty = 100;
constexpr std::uint64_t kStartStream = std::numeric_limits<std::uint64_t>::max();

struct Candidate {
  Eigen::VectorXd position;
  double score = 0;
  bool passes = false;
  double separation = std::numeric_limits<double>::infinity();  ///< From the starts so far.
};

/// Prior draws with a finite likelihood, the best first.
std::vector<Candidate> draw_candidates(Problem& problem, int count, std::uint64_t seed) {
  const Prior& prior = problem.prior();
  Random random{seed, kStartStream};
  std::vector<Candidate> candidates;
  Eigen::MatrixXd positions(count * kDrawsPerStart, prior.dimension());
  Eigen::MatrixXd points = positions;
  for (int attempt = 0; attempt < kMaxAttempts && std::ssize(candidates) < count; ++attempt) {
    for (Eigen::Index i = 0; i < positions.rows(); ++i) {
      positions.row(i) = prior.draw_unbounded(random);
      points.row(i) = prior.from_unbounded(positions.row(i));
    }
    const std::vector<Evaluation> results = problem.evaluate(points, {});
    for (Eigen::Index i = 0; i < positions.rows(); ++i) {
      const double score = results[i].log_likelihood - penalty(results[i].margins, kStartPenalty);
      if (std::isfinite(score))
        candidates.push_back({positions.row(i), score, results[i].passes()});
    }
  }
  if (candidates.empty()) throw InputError("{}", problem.explain_rejection(points));
  // Beyond a cut, ln L can be high by chance alone.
  if (std::ranges::count_if(candidates, &Candidate::passes) >= Eigen::Index{kLeastChoice} * count) {
    std::erase_if(candidates, [](const Candidate& one) { return !one.passes; });
  }
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::score);
  return candidates;
}

}  // namespace

std::vector<Eigen::VectorXd> find_starts(Problem& problem, int count, std::uint64_t seed) {
  std::vector<Candidate> candidates = draw_candidates(problem, count, seed);
  const double least = candidates[0].score - negligible_drop(problem.prior().dimension());
  while (std::ssize(candidates) > count && candidates.back().score < least) candidates.pop_back();

  std::vector<Eigen::VectorXd> starts;
  while (std::ssize(starts) < count) {
    starts.push_back(std::ranges::max_element(candidates, {}, &Candidate::separation)->position);
    for (Candidate& other : candidates) {
      other.separation = std::min(other.separation, (other.position - starts.back()).norm());
    }
  }
  return starts;
}

}  // namespace ligeia
