#include "ligeia/samplers/nested.hpp"

#include <catch2/generators/catch_generators.hpp>
#include <cmath>

#include "effort.hpp"
#include "ligeia/core/error.hpp"
#include "sampling.hpp"

namespace ligeia {
namespace {

using Catch::Matchers::WithinAbs;
using Eigen::VectorXd;
using Variant = NestedOptions::Variant;

/// The importance variant, and on the test's second pass the classic one.
NestedOptions either_variant() {
  return {.variant = GENERATE(Variant::importance, Variant::classic),
          .live_points = 500,
          .min_ess = 3000,
          .flow = sized<FlowShape>({.affine_blocks = 0, .width = 16, .bins = 4}, {})};
}

Evidence check_nested(KnownTarget target, const NestedOptions& options) {
  CAPTURE(target.name, options.variant);
  const Samples samples = sample(target.problem, nested_sampler(options), 1).samples;
  CHECK(samples.converged);
  const Evidence evidence = samples.evidence.value_or(Evidence());
  check_estimate(evidence.log_evidence, target.log_evidence,
                 options.variant == Variant::classic ? 0.2 : 0.02);
  check_estimate(target.measure(samples), target.mean, 0.02);
  return evidence;
}

}  // namespace

TEST_CASE("Nested sampling finds the evidence and the masses of modes") {
  const char* name = GENERATE("step", "shells_2");
  check_nested(known_target(name), either_variant());
}

TEST_CASE("Nested sampling follows a curved valley, and finds many modes") {
  skip_unless_all();
  const char* name = GENERATE("rosenbrock", "eggbox");
  check_nested(known_target(name), either_variant());
}

TEST_CASE("Nested sampling weighs unequal modes in ten dimensions") {
  NestedOptions options = either_variant();
  if (options.variant == Variant::importance && !testing_all()) return;
  // A full-sized flow overfits these few points, which must not make classic walkers drift.
  options.flow = {};
  check_nested(known_target("two_modes"), options);
}

TEST_CASE("Nested sampling counts the prior beyond a cut in Z, and reports the share within") {
  check_estimate(check_nested(known_target("tail"), either_variant()).stable_fraction, 0.45, 0.02);
}

TEST_CASE("Nested sampling finds a cut region that the prior seldom reaches") {
  Target target(box(3, 10), unit_gaussian);
  target.margin = [](const VectorXd& x) { return ValueAndGradient{x.norm() - 0.2, x}; };
  // P(chi-squared with three degrees < 0.04), and the ball's share of the box.
  const double mass =
      std::erf(0.2 / std::numbers::sqrt2) - 0.2 * std::exp(-0.02) * std::sqrt(2 / std::numbers::pi);
  const double share = 4 * std::numbers::pi / 3 * 1e-6;
  const KnownTarget ball{"", target, std::log(mass / 8000), [](const VectorXd& x) { return x[0]; },
                         0};
  check_estimate(check_nested(ball, either_variant()).stable_fraction, share, 0.2 * share);
}

TEST_CASE("Nested sampling counts a plateau at minus infinity") {
  const Target target(box(2, 10), [](const VectorXd& x) {
    return x.minCoeff() > 0 ? unit_gaussian(x) : ValueAndGradient{-HUGE_VAL, x};
  });
  const KnownTarget quadrant{"", target, -std::log(1600), [](const VectorXd& x) { return x[0]; },
                             std::sqrt(2 / std::numbers::pi)};
  check_estimate(check_nested(quadrant, either_variant()).stable_fraction, 0.25, 0.02);
}

TEST_CASE("A constraint renormalises the prior, and enters neither Z nor F") {
  KnownTarget target = constrained_square();
  const Samples samples = sample(target.problem, nested_sampler(either_variant())).samples;
  const Evidence evidence = samples.evidence.value_or(Evidence());
  CHECK_THAT(evidence.log_evidence.value, WithinAbs(0, 0.04));
  CHECK_THAT(evidence.stable_fraction.value, WithinAbs(1, 1e-9));
  check_estimate(target.measure(samples), target.mean, 0.02);
}

TEST_CASE("Nested sampling integrates over a simplex") {
  const Distribution unit{.low = 0, .high = 1};
  // Dirichlet(6, 3, 1) under a prior density of 2: Z = 2 * 5! 2! / 9!.
  const Target target({.free = {{"a", unit}, {"b", unit}}, .simplex = {"a", "b"}},
                      [](const VectorXd& x) {
                        return ValueAndGradient{5 * std::log(x[0]) + 2 * std::log(x[1]), x};
                      });
  check_nested({"", target, std::log(480.0 / 362880), [](const VectorXd& x) { return x[0]; }, 0.6},
               either_variant());
}

TEST_CASE("The importance variant's errors are honest") {
  skip_unless_all();
  KnownTarget target = known_target("tail");
  const SamplerFactory factory = nested_sampler({.live_points = 500, .min_ess = 5000});
  const Eigen::ArrayXd pulls = Eigen::ArrayXd::NullaryExpr(16, [&](Eigen::Index seed) {
    const auto [value, error] =
        sample(target.problem, factory, seed).samples.evidence.value_or(Evidence()).log_evidence;
    return (value - target.log_evidence) / error;
  });
  CHECK(std::abs(pulls.mean()) < 0.75);
  CHECK_THAT(std::sqrt(pulls.square().mean()), WithinAbs(1.075, 0.525));
}

TEST_CASE("A draw so far out that its flow cannot map it back keeps a sane weight") {
  KnownTarget target = known_target("shells_2");
  const Samples samples =
      sample(target.problem, nested_sampler({.max_evaluations = 100'000}), 10).samples;
  check_estimate(samples.evidence.value_or(Evidence()).log_evidence, target.log_evidence, 0.01);
}

TEST_CASE("Nested sampling resumes exactly") {
  KnownTarget target = known_target("tail");
  check_resumption(target.problem, nested_sampler(either_variant()));
}

TEST_CASE("Nested sampling stops unconverged at its cap") {
  NestedOptions options = either_variant();
  options.max_evaluations = 3000;
  Target target(box(6, 10), unit_gaussian);
  const SamplerRun run = sample(target, nested_sampler(options));
  CHECK(!run.samples.converged);
  CHECK(run.samples.points.rows() > 0);
  CHECK(run.evaluations.value < 15'000);
}

TEST_CASE("Nested sampling reports a cut that no point passes") {
  Target target = hopeless();
  CHECK_THROWS_AS(sample(target, nested_sampler(either_variant())), InputError);
}

}  // namespace ligeia
