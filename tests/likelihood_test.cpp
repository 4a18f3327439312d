#include "ligeia/likelihood/likelihood.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <cmath>

#include "mock.hpp"

namespace ligeia {
namespace {

using Catch::Matchers::WithinAbs;

/// The mock's truth, with these parameters free.
Likelihood at_truth(const Catalog& catalog, const std::vector<std::string>& free = {"H0"}) {
  Values rest = mock_truth();
  for (const std::string& name : free) rest.erase(name);
  return {{.model = mock_model(), .free = free, .fixed = rest}, std::make_shared<Catalog>(catalog)};
}

/// Samples at one place, with priors that give them these weights under the truth.
MergerSamples with_weights(const std::vector<double>& weights) {
  const Tensor density = mock_model().detector_density(fixed(mock_truth()), row({30})[0],
                                                       row({20})[0], row({1000})[0]);
  const std::size_t count = weights.size();
  MergerSamples samples{std::vector(count, 30.0), std::vector(count, 20.0),
                        std::vector(count, 1000.0)};
  for (const double weight : weights) samples.prior.push_back(number(density) / weight);
  return samples;
}

std::vector<Estimate> both_paths(const Catalog& catalog) {
  const Likelihood likelihood = at_truth(catalog);
  return {likelihood.fused(row({67.9})), likelihood.direct(row({67.9}))};
}

Estimate by_grids(const Likelihood& likelihood, const Tensor& points) {
  return likelihood.fused(points);
}
Estimate by_samples(const Likelihood& likelihood, const Tensor& points) {
  return likelihood.direct(points);
}

}  // namespace

TEST_CASE("The selection term counts the injections that were missed") {
  const Catalog catalog{.events = std::vector(5, Event{"", with_weights({1, 1})}),
                        .injections = {.found = with_weights({1, 2, 3}), .generated = 10}};
  for (const Estimate& estimate : both_paths(catalog)) {
    CHECK_THAT(number(estimate.log_likelihood), WithinAbs(-5 * std::log(0.6), 1e-4));
    CHECK_THAT(number(estimate.variance), WithinAbs(25 * 0.104 / 0.36, 1e-4));
  }
}

TEST_CASE("Injections too many to weigh at once give the sums of the whole") {
  // Those from 500,000 to 1,200,000 weigh nothing, and the last weigh most.
  std::vector<double> weights(1'300'000, 1);
  std::fill(weights.begin() + 1'200'000, weights.end(), 20);
  MergerSamples found = with_weights(weights);
  std::fill(found.distance.begin() + 500'000, found.distance.begin() + 1'200'000, 1e6);
  const Catalog large{.events = {{"", with_weights({1, 1})}},
                      .injections = {.found = found, .generated = 5e6}};
  for (const Estimate& estimate : both_paths(large)) {
    CHECK_THAT(number(estimate.log_likelihood), WithinAbs(std::log(2), 1e-4));
    CHECK_THAT(number(estimate.variances[0][1]), WithinAbs(4.05e7 / 6.25e12 - 2e-7, 1e-11));
  }
  // All samples are at one place, so the population's density cancels.
  const Tensor point = row({67.9}).requires_grad_();
  const Tensor slope = gradient(at_truth(large).direct(point).log_likelihood, point);
  CHECK_THAT(number(slope), WithinAbs(0, 1e-10));
}

TEST_CASE("Many distances at once have the redshifts that they have a few at a time") {
  const Tensor distances = (15 * (0.618034 * at::arange(9001, at::kDouble)).frac()).exp();
  const Parameters truth = fixed(mock_truth());
  const auto redshifts = [&](const Tensor& some, std::int64_t intervals) {
    return mock_model().distance_factor(truth, some, intervals).log1p_z;
  };
  for (const std::int64_t intervals : {2, 3, 127, 128, 4096}) {
    const std::vector<Tensor> halves = distances.chunk(2);
    CHECK(at::allclose(
        redshifts(distances, intervals),
        at::cat({redshifts(halves[0], intervals), redshifts(halves[1], intervals)}, -1), 1e-14, 0));
  }
}

TEST_CASE("Each event keeps its own number of samples") {
  const Catalog catalog{.events = {{"", with_weights({1, 3})}, {"", with_weights({1, 1, 1, 5})}},
                        .injections = {.found = with_weights({1, 1}), .generated = 2}};
  for (const Estimate& estimate : both_paths(catalog)) {
    CHECK_THAT(number(estimate.log_likelihood), WithinAbs(1.386294, 1e-5));
    CHECK_THAT(number(estimate.variance), WithinAbs(0.3125, 1e-5));
  }
}

TEST_CASE("A sample beyond the top redshift weighs nothing and still counts") {
  MergerSamples samples = with_weights({4, 1, 1, 1});
  // At z = 20.5, 40 and far beyond, with source masses that the population has.
  for (const auto& [i, z, distance] :
       {std::tuple(1, 20.5, 2.36e5), std::tuple(2, 40.0, 4.9e5), std::tuple(3, 30.0, 1e12)}) {
    samples.distance[i] = distance;
    samples.mass_1[i] *= 1 + z;
    samples.mass_2[i] *= 1 + z;
  }
  const Catalog catalog{.events = {{"", samples}},
                        .injections = {.found = with_weights({1}), .generated = 1}};
  for (const Estimate& estimate : both_paths(catalog)) {
    CHECK_THAT(number(estimate.log_likelihood), WithinAbs(0, 1e-4));
    CHECK_THAT(number(estimate.variance), WithinAbs(0.75, 1e-5));
  }
}

TEST_CASE("ln L is minus infinity if an event or the injections have no weight") {
  MergerSamples too_heavy = with_weights({1});
  too_heavy.mass_1 = {900};
  const MergerSamples fine = with_weights({1});
  for (const auto& [event, found] :
       {std::pair(too_heavy, fine), std::pair(fine, too_heavy), std::pair(too_heavy, too_heavy)}) {
    for (const Estimate& estimate : both_paths({{{"", event}}, {.found = found, .generated = 1}})) {
      CHECK(number(estimate.log_likelihood) == -std::numeric_limits<double>::infinity());
    }
  }
}

TEST_CASE("Source masses follow H0, whatever was evaluated before") {
  const auto at_hubble = [](double hubble) {
    Values values = mock_truth();
    values["H0"] = hubble;
    return mock_model().distance_factor(fixed(values), row({1457.002})[0], 128).log1p_z;
  };
  const Tensor first = at_hubble(135.8);
  CHECK_THAT(45 * number((-first).exp()), WithinAbs(30, 1e-5));
  CHECK(number(at_hubble(67.9)) < 0.7 * number(first));
  CHECK(at::equal(at_hubble(135.8), first));
}

TEST_CASE("A batch gives what its points give alone") {
  const Likelihood likelihood = at_truth(*mock_catalog(), {"H0", "mmax", "mmin"});
  const Tensor points = at::cat({row({50, 70, 4}), row({90, 150, 5}), row({70, 60, 65})});
  for (const auto path : {by_grids, by_samples}) {
    const Tensor together = path(likelihood, points).log_likelihood;
    for (std::int64_t i = 0; i < 3; ++i) {
      CHECK(at::allclose(together[i], path(likelihood, points.slice(0, i, i + 1)).log_likelihood,
                         1e-9));
    }
    CHECK(number(together[2]) == -std::numeric_limits<double>::infinity());
  }
}

TEST_CASE("The gradients of ln L and of its variance match finite differences") {
  const Likelihood likelihood =
      at_truth(*mock_catalog(), {"alpha", "beta", "gamma", "mmin", "delta_m", "lambda_peak"});
  const Tensor point = row({3, 1, 2, 5.5, 4, 0.06}).requires_grad_();
  const Tensor steps = 1e-5 * at::eye(6, at::kDouble);
  const Estimate above = likelihood.direct(point.detach() + steps);
  const Estimate below = likelihood.direct(point.detach() - steps);
  for (const auto& [path, tolerance] : {std::pair(&by_grids, 2e-3), std::pair(&by_samples, 1e-5)}) {
    const Estimate estimate = path(likelihood, point);
    for (const auto quantity : {&Estimate::log_likelihood, &Estimate::variance}) {
      const Tensor expected = (above.*quantity - below.*quantity) / 2e-5;
      CHECK(number((gradient(estimate.*quantity, point) - expected).norm() / expected.norm()) <
            tolerance);
    }
  }
}

TEST_CASE("Finer grids come closer to the direct path") {
  const Likelihood coarse = at_truth(*mock_catalog(), {"mu_g", "sigma_g", "lambda_peak"});
  const Likelihood fine(coarse.population(), coarse.shared_catalog(), {.refinement = 3});
  const Tensor narrow_peak = row({34, 0.02, 0.5});
  const double exact = number(coarse.direct(narrow_peak).log_likelihood);
  CHECK(std::abs(number(coarse.fused(narrow_peak).log_likelihood) - exact) > 0.01);
  CHECK_THAT(number(fine.fused(narrow_peak).log_likelihood), WithinAbs(exact, 0.001));
}

}  // namespace ligeia
