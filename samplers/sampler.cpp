#include "ligeia/samplers/sampler.hpp"

#include <algorithm>
#include <cmath>

#include "ligeia/core/stopwatch.hpp"
#include "ligeia/samplers/monitored_problem.hpp"

namespace ligeia {

Convergence Samples::convergence(Eigen::Index index) const {
  if (!resampled_ess) return diagnose(parameter(index));
  return {.r_hat = std::nan(""), .ess_bulk = *resampled_ess, .ess_tail = *resampled_ess};
}

double Samples::least_ess() const {
  double least = HUGE_VAL;
  for (Eigen::Index i = 0; i < points.cols(); ++i) least = std::min(least, convergence(i).ess_bulk);
  return least;
}

std::vector<Evaluation> MonitoredProblem::evaluate(const Eigen::MatrixXd& points,
                                                   const Request& request) {
  constexpr Eigen::Index kPointsPerPoll = 256;
  std::vector<Evaluation> results;
  for (Eigen::Index first = 0; first < points.rows(); first += kPointsPerPoll) {
    if (interrupted_ && interrupted_()) throw Interrupted();
    const Eigen::Index count = std::min(kPointsPerPoll, points.rows() - first);
    std::ranges::move(problem_->evaluate(points.middleRows(first, count), request),
                      std::back_inserter(results));
  }
  (request.kind == Request::Kind::value ? counts.value : counts.gradient) += points.rows();
  counts.not_a_number += std::ranges::count_if(
      results, [](const Evaluation& result) { return std::isnan(result.log_likelihood); });
  return results;
}

SamplerRun sample(Problem& problem, const SamplerFactory& factory, std::uint64_t seed) {
  const Stopwatch stopwatch;
  MonitoredProblem monitored(problem);
  const std::unique_ptr<Sampler> sampler = factory(monitored, seed);
  while (!sampler->finished()) sampler->advance();
  return {sampler->samples(), monitored.counts, stopwatch.seconds()};
}

}  // namespace ligeia
