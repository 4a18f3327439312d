#include "ligeia/samplers/prior.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <numbers>

namespace ligeia {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;
using Eigen::VectorXd;
using Shape = Distribution::Kind;

const Distribution kUnit{.low = 0, .high = 1};

Prior every_kind() {
  return Prior({.free = {{"uniform", {.low = -3, .high = 5}},
                         {"share_1", kUnit},
                         {"log", {Shape::log_uniform, 0.01, 10}},
                         {"share_2", kUnit},
                         {"normal", {.kind = Shape::normal, .mean = 2, .sigma = 3}},
                         {"half", {.kind = Shape::normal, .low = 0}},
                         {"tail", {.kind = Shape::normal, .low = 12}},
                         {"share_3", kUnit}},
                .simplex = {"share_1", "share_2", "share_3"}});
}

VectorXd mean_of_draws(const Prior& prior) {
  constexpr int kDraws = 200'000;
  Random random{1};
  VectorXd sum = VectorXd::Zero(prior.dimension());
  for (int i = 0; i < kDraws; ++i) sum += prior.draw(random);
  return sum / kDraws;
}

Eigen::MatrixXd numerical_jacobian(const Prior& prior, const VectorXd& position) {
  Eigen::MatrixXd jacobian(prior.dimension(), prior.dimension());
  for (Eigen::Index i = 0; i < position.size(); ++i) {
    const VectorXd step = 1e-5 * VectorXd::Unit(position.size(), i);
    jacobian.col(i) =
        (prior.from_unbounded(position + step) - prior.from_unbounded(position - step)) / 2e-5;
  }
  return jacobian;
}

}  // namespace

TEST_CASE("Draws have each distribution's mean") {
  const VectorXd mean = mean_of_draws(every_kind());
  CHECK_THAT(mean[0], WithinAbs(1, 0.02));
  CHECK_THAT(mean[2], WithinAbs(9.99 / std::log(1000), 0.02));
  CHECK_THAT(mean[4], WithinAbs(2, 0.03));
  CHECK_THAT(mean[5], WithinAbs(std::sqrt(2 / std::numbers::pi), 0.005));
  CHECK_THAT(mean[6], WithinAbs(12 + 1.0 / 12 - 2.0 / 1728, 0.001));
  for (const int share : {1, 3, 7}) CHECK_THAT(mean[share], WithinAbs(0.25, 0.002));
}

TEST_CASE("The unbounded map carries a unit normal to the prior's density, and gradients back") {
  const Prior prior = every_kind();
  Random random{2};
  for (int trial = 0; trial < 50; ++trial) {
    const VectorXd position = random.normal(prior.dimension());
    const Eigen::MatrixXd jacobian = numerical_jacobian(prior, position);
    // The Jacobian is triangular.
    const double expected = -position.squaredNorm() / 2 - 4 * std::log(2 * std::numbers::pi) -
                            jacobian.diagonal().array().log().sum();
    CHECK_THAT(prior.log_density(prior.from_unbounded(position)), WithinAbs(expected, 1e-5));
    CHECK(prior.to_unbounded(prior.from_unbounded(position)).isApprox(position, 1e-8));
    const VectorXd gradient = random.normal(prior.dimension());
    CHECK(prior.pull_back(position, gradient).isApprox(jacobian.transpose() * gradient, 1e-6));
  }
}

TEST_CASE("A constraint renormalises the prior") {
  const Prior prior(
      {.free = {{"a", kUnit}, {"b", kUnit}}, .constraints = {Inequality::parse("a < b")}});
  CHECK_THAT(mean_of_draws(prior)[0], WithinAbs(1.0 / 3, 0.002));
  // So a flat likelihood has ln Z = 0.
  CHECK_THAT(prior.log_density(Eigen::Vector2d(0.2, 0.3)), WithinAbs(std::log(2), 1e-3));
  CHECK(std::isinf(prior.log_density(Eigen::Vector2d(0.3, 0.2))));
}

TEST_CASE("A constraint may name a fixed parameter") {
  const Prior prior(
      {.free = {{"a", kUnit}}, .fixed = {{"b", 0.4}}, .constraints = {Inequality::parse("a < b")}});
  CHECK_THAT(mean_of_draws(prior)[0], WithinAbs(0.2, 0.002));
}

TEST_CASE("Shares with narrower ranges or fixed values still sum to at most 1") {
  const Prior narrow(
      {.free = {{"a", {.low = 0.5, .high = 1}}, {"b", kUnit}}, .simplex = {"a", "b"}});
  CHECK(mean_of_draws(narrow).isApprox(Eigen::Vector2d(2.0 / 3, 1.0 / 6), 0.005));
  const Prior fixed({.free = {{"b", kUnit}}, .fixed = {{"a", 0.7}}, .simplex = {"a", "b"}});
  CHECK_THAT(mean_of_draws(fixed)[0], WithinAbs(0.15, 0.002));
}

TEST_CASE("Priors that cannot hold are refused with the cause") {
  const auto constrained = [](const char* text) {
    return Prior({.free = {{"alpha", kUnit}, {"beta", kUnit}},
                  .fixed = {{"c", 1}},
                  .constraints = {Inequality::parse(text)}});
  };
  CHECK_THROWS_WITH(constrained("alpah < beta"), ContainsSubstring("did you mean 'alpha'"));
  CHECK_THROWS_WITH(constrained("alpha > beta + 1"), ContainsSubstring("alpha > beta + 1"));
  CHECK_THROWS_WITH(constrained("c < 0"), ContainsSubstring("fixed values"));
  CHECK_THROWS_WITH(Prior({.free = {{"a", {.low = 2, .high = 1}}}}), ContainsSubstring("empty"));
  CHECK_THROWS_WITH(Prior({.free = {{"a", {Shape::log_uniform, 0, 1}}}}),
                    ContainsSubstring("above 0"));
}

TEST_CASE("A tabulated prior is linear between its rows") {
  const Distribution triangle = Distribution::tabulated({0, 1, 3, 4}, {0, 5, 0, 0});
  CHECK_THAT(std::exp(triangle.log_density(2)), WithinAbs(1.0 / 3, 1e-12));
  CHECK_THAT(triangle.log_density_slope(2), WithinAbs(-1, 1e-12));
  for (const double value : {0.3, 1.0, 2.9}) {
    const double level = value < 1 ? value * value / 3 : 1 - (3 - value) * (3 - value) / 6;
    CHECK_THAT(triangle.level(value), WithinAbs(level, 1e-12));
    CHECK_THAT(triangle.quantile(level), WithinAbs(value, 1e-9));
  }
  CHECK_THROWS(Distribution::tabulated({1, 0}, {1, 1}));
}

TEST_CASE("A prior that reaches up to another parameter leaves that one's as it is") {
  const Prior prior({.free = {{"b", {.low = 3}, "a"}, {"a", {.low = 3, .high = 10}}}});
  const Eigen::Vector2d levels(0.25, 4.0 / 7);
  const Eigen::Vector2d point(4, 7);
  CHECK(prior.from_unit_cube(levels).isApprox(point));
  CHECK(prior.to_unit_cube(point).isApprox(levels));
  CHECK_THAT(prior.log_density(point), WithinAbs(-std::log(4 * 7), 1e-12));
  CHECK(std::isinf(prior.log_density(Eigen::Vector2d(8, 7))));
  CHECK(prior.log_density_gradient(point).isApprox(Eigen::Vector2d(0, -0.25)));
  // b = 3 + 7 u v and a = 3 + 7 v, for the levels u and v.
  CHECK(prior.pull_back_to_cube(levels, Eigen::Vector2d(1, 2)).isApprox(Eigen::Vector2d(4, 15.75)));
}

}  // namespace ligeia
