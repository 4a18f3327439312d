#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <string>

#include "general_form.hpp"
#include "ligeia/core/gpu_replay.hpp"
#include "mock.hpp"

namespace ligeia {

/// The greatest differences between a GPU's results and the CPU's. NaN counts as infinite.
struct Disagreement {
  double log_likelihood = 0;
  double margin = 0;
  double gradient = 0;  ///< Relative, in the norm.
  bool repeats = true;  ///< Whether a point gave the same bits alone as in a batch.
  std::set<std::string> left_to_cpu;

  [[nodiscard]] bool is_small() const {
    return log_likelihood < 1e-3 && margin < 1e-3 && gradient < 1e-3 && repeats &&
           left_to_cpu.empty();
  }
};

inline void widen(double& greatest, double a, double b) {
  const double gap = a == b ? 0 : std::abs(a - b);
  greatest = std::max(greatest, std::isnan(gap) ? std::numeric_limits<double>::infinity() : gap);
}

inline void widen(double& greatest, const Eigen::VectorXd& got, const Eigen::VectorXd& expected) {
  if (expected.size() > 0) widen(greatest, (got - expected).norm() / expected.norm(), 0);
}

inline SirenProblem moved_to(const std::shared_ptr<Gpu>& gpu, const SirenProblem& problem,
                             const Stability& stability = {}) {
  const Likelihood& likelihood = problem.likelihood();
  LikelihoodOptions options = likelihood.options();
  options.gpu = gpu;
  return {Likelihood(likelihood.population(), likelihood.shared_catalog(), options),
          problem.prior(), stability};
}

/// The first `count` prior draws at which ln L is finite, and the first at which it is not.
inline Eigen::MatrixXd telling_points(SirenProblem& problem, std::size_t count) {
  const Eigen::MatrixXd draws = prior_draws(problem.prior(), 100 + 20 * static_cast<int>(count));
  const std::vector<Evaluation> results = problem.evaluate(draws, {});
  std::array<std::vector<std::size_t>, 2> rows;
  for (std::size_t i = 0; i < results.size(); ++i) {
    rows[std::isfinite(results[i].log_likelihood) ? 0 : 1].push_back(i);
  }
  rows[0].resize(std::min(count, rows[0].size()));
  if (!rows[1].empty()) rows[0].push_back(rows[1][0]);
  return draws(rows[0], Eigen::placeholders::all);
}

inline void compare(SirenProblem& on_gpu, SirenProblem& on_cpu, const Eigen::MatrixXd& points,
                    const Request& request, Disagreement& found) {
  const std::vector<Evaluation> got = on_gpu.evaluate(points, request);
  const std::vector<Evaluation> expected = on_cpu.evaluate(points, request);
  for (std::size_t i = 0; i < got.size(); ++i) {
    widen(found.log_likelihood, got[i].log_likelihood, expected[i].log_likelihood);
    if (!std::isfinite(expected[i].log_likelihood)) continue;
    widen(found.log_likelihood, got[i].smoothed_log_likelihood,
          expected[i].smoothed_log_likelihood);
    widen(found.margin, (got[i].margins - expected[i].margins).norm(), 0);
    widen(found.gradient, got[i].force, expected[i].force);
    widen(found.gradient, got[i].gradient, expected[i].gradient);
    widen(found.gradient, got[i].margin_gradients.reshaped(),
          expected[i].margin_gradients.reshaped());
  }
  const Evaluation alone = on_gpu.evaluate(points.row(1), request)[0];
  found.repeats &= alone.log_likelihood == got[1].log_likelihood && alone.force == got[1].force &&
                   alone.gradient == got[1].gradient;
  // The Gaussian process alone factors a matrix.
  if (!on_gpu.likelihood().population().model.declaration().has("gp_length"))
    found.left_to_cpu = on_gpu.left_to_cpu();
}

/// By lookups and by kernel density estimates at once.
inline Disagreement compare_dark_sirens(const std::shared_ptr<Gpu>& gpu) {
  SirenProblem on_cpu =
      wide_problem({.mass = "power_law", .photo_z_bias = true}, dark_mock_catalog());
  SirenProblem on_gpu = moved_to(gpu, on_cpu);
  Disagreement found;
  compare(on_gpu, on_cpu, telling_points(on_cpu, 2), {.kind = Request::Kind::force, .penalty = 2},
          found);
  // The estimates' integrals have no kernel for the card.
  found.left_to_cpu.erase("a kernel");
  return found;
}

/// On every feature of a WeightForm. Table 0 has a stretch of zeros, whose adjoints count too.
inline Disagreement compare_general_form(const std::shared_ptr<Gpu>& gpu) {
  using namespace general_form;
  const FusedSum sum(kGroupSizes.size(), make_part, 0.1, 1, gpu);
  const Inputs given;
  std::vector<Tensor> rows;
  std::vector<std::int64_t> sizes;
  for (const Tensor& tensor : given.all()) {
    rows.push_back(tensor.detach().flatten(1).expand({kPoints, -1}));
    sizes.push_back(rows.back().size(1));
  }
  const Tensor points = at::cat(rows, 1);
  points.slice(1, 15, 19).zero_();

  const auto function = [&](const Tensor& point) {
    Inputs own = given;
    std::vector<Tensor> parts = point.unsqueeze(0).split_with_sizes(sizes, 1);
    for (std::size_t f = 0; f < own.values.size(); ++f) {
      own.values[f] = parts[f].view_as(given.values[f].slice(0, 0, 1));
    }
    std::tie(own.shift_cubic, own.rate_cubic, own.exponent, own.host_shift, own.growth) =
        std::tie(parts[5], parts[6], parts[7], parts[8], parts[9]);
    for (const Tensor& tensor : own.all()) tensor.requires_grad_();
    const std::vector<WeightSums> sums = sum(make_form(), own.tables(sum));
    parts = torch::autograd::grad({objective(sums)}, own.all());
    for (Tensor& part : parts) part = part.flatten();
    for (const WeightSums& one : sums)
      parts.insert(parts.end(), {one.log_sum[0], one.concentration[0]});
    return at::cat(parts);
  };
  const Eigen::MatrixXd inputs =
      Eigen::MatrixXd::Map(points.const_data_ptr<double>(), points.size(1), kPoints);
  GpuReplay replay(gpu, function, std::span(inputs.data(), inputs.rows()));
  const Eigen::MatrixXd got = replay(inputs);
  Disagreement found{.repeats = replay(inputs.col(1)) == got.col(1),
                     .left_to_cpu = {replay.left_to_cpu().begin(), replay.left_to_cpu().end()}};
  for (std::int64_t p = 0; p < kPoints; ++p) {
    const Tensor result = function(points[p].clone()).detach();
    const Eigen::VectorXd expected =
        Eigen::VectorXd::Map(result.const_data_ptr<double>(), result.numel());
    Eigen::Index first = 0;
    for (const std::int64_t size : sizes) {
      widen(found.gradient, got.col(p).segment(first, size), expected.segment(first, size));
      first += size;
    }
    for (; first < expected.size(); ++first)
      widen(found.log_likelihood, got(first, p), expected[first]);
  }
  return found;
}

}  // namespace ligeia
