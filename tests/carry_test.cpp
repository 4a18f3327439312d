#include "ligeia/samplers/carry.hpp"

#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>

#include "sampling.hpp"

namespace ligeia {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;

constexpr int kCarriedDimension = 6;

/// A unit Gaussian about `centre` in x0, cut to x0 < `cut`.
Target cut_gaussian(double cut, double centre = 0, double reach = 8) {
  Target target(box(kCarriedDimension, reach), [=](Eigen::VectorXd x) {
    x[0] -= centre;
    return unit_gaussian(x);
  });
  target.margin = [=](const Eigen::VectorXd& x) {
    return ValueAndGradient{x[0] - cut, Eigen::VectorXd::Unit(x.size(), 0)};
  };
  return target;
}

/// Exact draws of cut_gaussian(cut), carried to `target`.
std::pair<Carried, Samples> carry_gaussian(double cut, Target target, std::uint64_t seed = 1) {
  Random random{seed};
  Samples samples{.points = random.normal(8000, kCarriedDimension), .resampled_ess = 8000};
  for (double& x : samples.points.col(0)) {
    while (x >= cut) x = random.normal();
  }
  Target from = cut_gaussian(cut);
  const Carried carried = carry(from, samples, target, seed);
  return {carried, carried.obstacle.empty() ? resampled(samples, carried, {1}) : Samples()};
}

}  // namespace

TEST_CASE("Weights carry draws to a shifted Gaussian, and keep exp(-shift^2) of the ESS") {
  const auto [carried, samples] = carry_gaussian(7, cut_gaussian(7, 0.5));
  REQUIRE(carried.obstacle.empty());
  CHECK_THAT(carried.ess / 8000, WithinAbs(std::exp(-0.25), 0.03));
  CHECK_THAT(samples.points.col(0).mean(), WithinAbs(0.5, 0.05));
  CHECK(carried.beyond_share == 0);
}

TEST_CASE("Weights carry draws to a stricter cut") {
  const Samples samples = carry_gaussian(7, cut_gaussian(0)).second;
  CHECK_THAT(samples.points.col(0).mean(), WithinAbs(-std::sqrt(2 / std::numbers::pi), 0.04));
}

TEST_CASE("The mass beyond an old cut is measured, though the weights are all alike") {
  for (const double cut : {0.5, 1.0, 2.5}) {
    double mean_share = 0;  // One estimate scatters by 0.03.
    for (std::uint64_t seed = 1; seed <= 8; ++seed) {
      const Carried carried = carry_gaussian(cut, cut_gaussian(7), seed).first;
      CHECK_THAT(carried.ess, WithinAbs(8000, 1e-6));
      CHECK(carried.obstacle.empty() == (cut > 2));
      mean_share += carried.beyond_share / 8;
    }
    CHECK_THAT(mean_share, WithinAbs(std::erfc(cut / std::numbers::sqrt2) / 2, 0.05));
  }
}

TEST_CASE("Draws are not carried to a far posterior or a wider prior") {
  CHECK_THAT(carry_gaussian(7, cut_gaussian(7, 4)).first.obstacle, ContainsSubstring("ESS"));
  CHECK_THAT(carry_gaussian(7, cut_gaussian(7, 0, 9)).first.obstacle, ContainsSubstring("prior"));
}

}  // namespace ligeia
