#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>

#include "ligeia/samplers/monitored_problem.hpp"
#include "targets.hpp"

namespace ligeia {

/// The estimate must lie within four of its errors of `truth`, and that error be under `precision`.
inline void check_estimate(const Measured& estimate, double truth, double precision) {
  CHECK(estimate.error < precision);
  CHECK_THAT(estimate.value, Catch::Matchers::WithinAbs(truth, 4 * estimate.error));
}

/// A flat likelihood on a < b in the unit square.
inline KnownTarget constrained_square() {
  const Distribution unit{.low = 0, .high = 1};
  const Target flat(
      {.free = {{"a", unit}, {"b", unit}}, .constraints = {Inequality::parse("a < b")}},
      [](const Eigen::VectorXd&) { return ValueAndGradient{0, Eigen::Vector2d::Zero()}; });
  return {"square", flat, 0, [](const Eigen::VectorXd& x) { return x[0]; }, 1.0 / 3};
}

/// A cut that no point passes.
inline Target hopeless() {
  Target target(box(2, 10), unit_gaussian);
  target.margin = [](const Eigen::VectorXd& x) {
    return ValueAndGradient{1 + x.squaredNorm(), 2 * x};
  };
  return target;
}

/// A sampler that is interrupted in every other round, and rebuilt from its saved state after each,
/// must give an unbroken run's draws.
inline void check_resumption(Problem& problem, const SamplerFactory& factory) {
  int polls_left = 0;
  MonitoredProblem monitored(problem, [&] { return polls_left-- == 0; });
  std::unique_ptr<Sampler> sampler = factory(monitored, 5);
  int interruptions = 0;
  for (int round = 0; !sampler->finished(); ++round) {
    polls_left = round % 2 == 0 ? round % 3 : -1;
    try {
      sampler->advance();
    } catch (const Interrupted&) {
      ++interruptions;
    }
    const std::vector<std::uint8_t> saved = nlohmann::json::to_cbor(sampler->save());
    sampler = factory(monitored, 5);
    sampler->load(nlohmann::json::from_cbor(saved));
  }
  CHECK(interruptions > 3);
  const Eigen::MatrixXd unbroken = sample(problem, factory, 5).samples.points;
  REQUIRE(sampler->samples().points.rows() == unbroken.rows());
  CHECK(sampler->samples().points == unbroken);
}

}  // namespace ligeia
