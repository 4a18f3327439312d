#include "ligeia/samplers/hamiltonian.hpp"

#include <Eigen/QR>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <cmath>

#include "ligeia/core/error.hpp"
#include "targets.hpp"

namespace ligeia {
namespace {

using Algorithm = HamiltonianOptions::Algorithm;
using Eigen::MatrixXd;
using Eigen::Vector2d;
using Eigen::VectorXd;

/// Samples with NUTS, and on the test's second pass with HMC.
HamiltonianState sample(Target& target, HamiltonianOptions options = {.min_ess = 10'000}) {
  options.algorithm = GENERATE(Algorithm::nuts, Algorithm::hmc);
  options.max_transitions = 2'000'000;
  HamiltonianSampler sampler(target, options);
  sampler.run();
  REQUIRE(sampler.converged());
  return sampler.state();
}

/// The mean of `quantity` must lie within four Monte Carlo errors of `truth`, and that error be
/// under `precision`.
void check_mean(const HamiltonianState& state,
                const std::function<double(const VectorXd&)>& quantity, double truth,
                double precision) {
  const MatrixXd values = state.collect([&](const Draw& draw) { return quantity(draw.point); });
  const double variance = (values.array() - values.mean()).square().mean();
  const double error = std::sqrt(variance / effective_sample_size(values));
  CHECK(error < precision);
  CHECK_THAT(values.mean(), Catch::Matchers::WithinAbs(truth, 4 * error));
}

double first(const VectorXd& x) { return x[0]; }
double first_is_positive(const VectorXd& x) { return x[0] > 0 ? 1 : 0; }
double squared_norm(const VectorXd& x) { return x.squaredNorm(); }

}  // namespace

TEST_CASE("Samplers recover a unit Gaussian") {
  Target target(box(20, 10), unit_gaussian);
  const HamiltonianState state = sample(target);
  check_mean(state, first, 0, 0.011);
  check_mean(state, squared_norm, 20, 0.1);
}

TEST_CASE("Samplers recover a rotated Gaussian of condition 10^4, as cheaply as a round one") {
  const MatrixXd rotation =
      MatrixXd(Random{1}.normal(100).reshaped(10, 10)).householderQr().householderQ();
  const VectorXd precisions = VectorXd::LinSpaced(10, 0, std::log(100)).array().exp();
  const MatrixXd whiten = precisions.asDiagonal() * rotation;
  Target target(box(10, 10), [&](const VectorXd& x) {
    return ValueAndGradient{-(whiten * x).squaredNorm() / 2, -whiten.transpose() * (whiten * x)};
  });
  const HamiltonianState state = sample(target);
  for (const int axis : {0, 9}) {
    check_mean(
        state, [&](const VectorXd& x) { return std::pow(whiten.row(axis).dot(x), 2); }, 1, 0.02);
  }
  CHECK(state.collect(&Draw::steps).mean() < 10);
}

TEST_CASE("Samplers recover the masses of two modes") {
  Target target(box(10, 10), [](const VectorXd& x) {
    const double left = 0.3 * std::exp(-std::pow(x[0] + 4, 2) / 2);
    const double right = 0.7 * std::exp(-std::pow(x[0] - 4, 2) / 2);
    ValueAndGradient result{std::log(left + right) - x.tail(9).squaredNorm() / 2, -x};
    result.gradient[0] += 4 * (right - left) / (left + right);
    return result;
  });
  check_mean(sample(target, {.min_ess = 2000}), first_is_positive, 0.7, 0.015);
}

TEST_CASE("Samplers recover a Gaussian cut to a ball") {
  Target target(box(20, 10), unit_gaussian);
  target.margin = [](const VectorXd& x) {
    return ValueAndGradient{std::log(x.squaredNorm() / 15), 2 * x / x.squaredNorm()};
  };
  const HamiltonianState state = sample(target);
  check_mean(state, squared_norm, 12.3226, 0.03);
  const double kept =
      static_cast<double>(state.draw_count()) / (state.transitions - state.first_kept);
  CHECK_THAT(kept, Catch::Matchers::WithinAbs(0.8, 0.1));
}

TEST_CASE("Samplers recover a Gaussian cut to its tail") {
  Target target(box(3, 10), unit_gaussian);
  target.margin = [](const VectorXd& x) {
    return ValueAndGradient{x[0] + 1, VectorXd::Unit(3, 0)};
  };
  check_mean(sample(target), first, -1.5251, 0.005);
}

TEST_CASE("Samplers recover a Gaussian with a step") {
  Target target(box(3, 10), unit_gaussian);
  target.step = -1;
  check_mean(sample(target), first_is_positive, 0.2689, 0.005);
}

TEST_CASE("Samplers recover a banana") {
  Target target(box(2, 200), [](const VectorXd& x) {
    const double off = x[1] - 0.03 * (x[0] * x[0] - 100);
    return ValueAndGradient{-x[0] * x[0] / 200 - off * off / 2,
                            Vector2d(-x[0] / 100 + off * 0.06 * x[0], -off)};
  });
  const HamiltonianState state = sample(target, {.min_ess = 20'000, .target_acceptance = 0.98});
  check_mean(state, [](const VectorXd& x) { return x[1] * x[1]; }, 19, 0.9);
}

TEST_CASE("Samplers reach the neck of a funnel") {
  PriorDefinition prior = box(3, 5000);
  prior.free[0].distribution = {.kind = Distribution::Kind::normal, .sigma = 3};
  Target target(prior, [](const VectorXd& x) {
    const double half_norm = x.tail(2).squaredNorm() * std::exp(-x[0]) / 2;
    ValueAndGradient result{-half_norm - x[0], -x * std::exp(-x[0])};
    result.gradient[0] = half_norm - 1;
    return result;
  });
  const HamiltonianState state = sample(target, {.min_ess = 2000, .target_acceptance = 0.999});
  check_mean(state, [](const VectorXd& x) { return x[0] < -5 ? 1 : 0; }, 0.0478, 0.005);
}

TEST_CASE("Samplers keep to a prior's constraint") {
  const Distribution unit{.low = 0, .high = 1};
  Target target({.free = {{"a", unit}, {"b", unit}}, .constraints = {Inequality::parse("a < b")}},
                [](const VectorXd&) { return ValueAndGradient{0, Vector2d::Zero()}; });
  check_mean(sample(target), first, 1.0 / 3, 0.003);
}

TEST_CASE("Samplers stay out of where the likelihood is NaN, and count such points") {
  Target target(box(2, 10), [](const VectorXd& x) {
    return x[0] < 2 ? unit_gaussian(x) : ValueAndGradient{std::nan(""), x * std::nan("")};
  });
  const HamiltonianState state = sample(target);
  check_mean(state, first, -0.05525, 0.011);
  CHECK(state.evaluations.not_a_number > 0);
}

TEST_CASE("A sampler that is interrupted and rebuilt from its state gives the same draws") {
  Target target(box(4, 10), unit_gaussian);
  HamiltonianSampler unbroken(target, {.seed = 5});
  unbroken.run();

  HamiltonianSampler sampler(target, {.seed = 5});
  for (int attempt = 0; !sampler.finished(); ++attempt) {
    int steps = 0;
    sampler.advance([&] { return attempt % 2 == 0 && ++steps > 7; });
    sampler = HamiltonianSampler(target, {.seed = 5}, sampler.state());
  }
  CHECK(sampler.state().points() == unbroken.state().points());
  CHECK(sampler.state().evaluations.gradient == unbroken.state().evaluations.gradient);
}

TEST_CASE("A sampler stops unconverged at its cap") {
  Target target(box(4, 10), unit_gaussian);
  HamiltonianSampler sampler(target, {.min_ess = 1e6, .max_transitions = 120});
  sampler.run();
  CHECK(!sampler.converged());
  CHECK(sampler.state().draw_count() == 120);
}

TEST_CASE("A cut that no point passes is reported") {
  Target target(box(2, 10), unit_gaussian);
  target.margin = [](const VectorXd& x) { return ValueAndGradient{1 + x.squaredNorm(), 2 * x}; };
  CHECK_THROWS_AS(HamiltonianSampler(target, {}).run(), InputError);
}

}  // namespace ligeia
