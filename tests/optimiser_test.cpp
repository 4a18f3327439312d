#include "ligeia/samplers/optimiser.hpp"

#include <Eigen/LU>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>

#include "ligeia/core/error.hpp"
#include "sampling.hpp"

namespace ligeia {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;
using Eigen::MatrixXd;
using Eigen::Vector2d;
using Eigen::VectorXd;

constexpr Objective kLikelihood = Objective::likelihood;

std::vector<Optimum> fit(Problem& problem, Objective objective = kLikelihood) {
  std::vector<Optimum> optima = find_optima(problem, objective, 16, 1);
  CHECK(optima[0].converged);
  return optima;
}

Formula gaussian(const VectorXd& mean, const MatrixXd& covariance) {
  return [=, precision = MatrixXd(covariance.inverse())](const VectorXd& x) {
    const VectorXd slope = precision * (mean - x);
    return ValueAndGradient{slope.dot(x - mean) / 2, slope};
  };
}

}  // namespace

TEST_CASE("A fit to a random Gaussian gives its mean, its covariance and its intervals") {
  Random random{GENERATE(1U, 2U, 3U)};
  const MatrixXd root = 0.3 * random.normal(6, 6);
  const MatrixXd covariance = root * root.transpose() + 1e-3 * MatrixXd::Identity(6, 6);
  const VectorXd mean = random.normal(6);
  Target target(box(6, 10), gaussian(mean, covariance));
  const std::vector<Optimum> optima = fit(target);
  REQUIRE(optima.size() == 1);
  CHECK(optima[0].starts == 16);
  CHECK(optima[0].point.isApprox(mean, 1e-4));
  CHECK(laplace(target, kLikelihood, optima[0]).covariance.isApprox(covariance, 1e-4));

  const Profile found = profile(target, kLikelihood, optima, 2);
  const double sigma = std::sqrt(covariance(2, 2));
  CHECK_THAT(found.intervals[0].ends[0], WithinAbs(mean[2] - sigma, 0.005 * sigma));
  CHECK_THAT(found.intervals[1].ends[1], WithinAbs(mean[2] + 1.6449 * sigma, 0.005 * sigma));
  CHECK(found.intervals[1].open == std::array{false, false});
}

TEST_CASE("A fit follows Rosenbrock's valley") {
  KnownTarget target = known_target("rosenbrock");
  const std::vector<Optimum> optima = fit(target.problem);
  CHECK(optima[0].point.isApprox(Vector2d(1, 1), 1e-4));
  CHECK_THAT(laplace(target.problem, kLikelihood, optima[0]).obstacle,
             ContainsSubstring("Gaussian"));
  // The profile in x is -(1 - x)^2.
  CHECK_THAT(profile(target.problem, kLikelihood, optima, 0).intervals[0].ends[0],
             WithinAbs(1 - std::sqrt(0.5), 0.005));
}

TEST_CASE("A fit lists each mode once, and a profile spans them") {
  KnownTarget target = known_target("two_modes");
  const std::vector<Optimum> optima = fit(target.problem);
  REQUIRE(optima.size() == 2);
  CHECK_THAT(optima[0].value - optima[1].value, WithinAbs(std::log(7.0 / 3), 1e-6));
  const Profile found = profile(target.problem, kLikelihood, optima, 0);
  CHECK_THAT(found.intervals[0].ends[0], WithinAbs(3, 0.03));
  CHECK_THAT(found.intervals[1].ends[0],
             WithinAbs(-4 - std::sqrt(2 * (1.3528 - std::log(7.0 / 3))), 0.03));
}

TEST_CASE("A fit stops at a cut, where a profile is open and Laplace does not hold") {
  KnownTarget target = known_target("tail");
  const std::vector<Optimum> optima = fit(target.problem);
  CHECK(optima[0].point[0] <= -1);
  CHECK(optima[0].point.isApprox(Eigen::Vector3d(-1, 0, 0), 2e-3));
  CHECK_THAT(laplace(target.problem, kLikelihood, optima[0]).obstacle, ContainsSubstring("cut"));
  const Profile::Interval interval = profile(target.problem, kLikelihood, optima, 0).intervals[0];
  CHECK_THAT(interval.ends[0], WithinAbs(-std::sqrt(2), 0.01));
  CHECK_THAT(interval.ends[1], WithinAbs(-1, 0.005));
  CHECK(interval.open == std::array{false, true});
}

TEST_CASE("A fit keeps to bounds, constraints and the simplex") {
  const Distribution unit{.low = 0, .high = 1};
  PriorDefinition prior{.free = {{"a", unit}, {"b", unit}}};
  const Formula formula = gaussian(Vector2d(1.2, 0.4), 0.01 * MatrixXd::Identity(2, 2));
  Target bounded(prior, formula);
  const VectorXd best = fit(bounded)[0].point;
  CHECK(best.isApprox(Vector2d(1, 0.4), 1e-5));
  CHECK(at_bounds(bounded.prior(), best) == std::vector<Eigen::Index>{0});

  prior.constraints = {Inequality::parse("a < b")};
  Target constrained(prior, formula);
  CHECK(fit(constrained)[0].point.isApprox(Vector2d(0.8, 0.8), 1e-3));

  Target shares({.free = prior.free, .simplex = {"a", "b"}}, formula);
  CHECK(fit(shares)[0].point.isApprox(Vector2d(0.9, 0.1), 1e-4));
}

TEST_CASE("Only the posterior's maximum feels the prior") {
  using Kind = Distribution::Kind;
  Target target({.free = {{"a", {.kind = Kind::normal}}, {"b", {Kind::log_uniform, 0.5, 20}}}},
                gaussian(Vector2d(7, 5), MatrixXd::Identity(2, 2)));
  CHECK(fit(target)[0].point.isApprox(Vector2d(7, 5), 1e-4));
  // 7 - a = a, and 5 - b = 1 / b.
  CHECK(fit(target, Objective::posterior)[0].point.isApprox(Vector2d(3.5, (5 + std::sqrt(21)) / 2),
                                                            1e-4));
}

TEST_CASE("A fit reports a cut that no point passes") {
  Target target = hopeless();
  CHECK_THROWS_AS(find_optima(target, kLikelihood, 4, 1), InputError);
}

}  // namespace ligeia
