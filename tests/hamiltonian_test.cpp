#include "ligeia/samplers/hamiltonian.hpp"

#include <catch2/generators/catch_generators.hpp>
#include <cmath>

#include "effort.hpp"
#include "ligeia/core/error.hpp"
#include "ligeia/samplers/evidence.hpp"
#include "sampling.hpp"

namespace ligeia {
namespace {

using Algorithm = HamiltonianOptions::Algorithm;
using Eigen::VectorXd;

/// Samples with NUTS, and on the test's second pass with HMC. Jumps would hide their faults.
SamplerRun check_target(KnownTarget target, double precision,
                        HamiltonianOptions options = {.min_ess = 10'000}) {
  options.algorithm = GENERATE(Algorithm::nuts, Algorithm::hmc);
  options.max_transitions = 2'000'000;
  options.jumps = 0;
  SamplerRun run = sample(target.problem, hamiltonian_sampler(options));
  REQUIRE(run.samples.converged);
  check_estimate(target.measure(run.samples), target.mean, precision);
  return run;
}

Measured mean_of(const Samples& samples, Eigen::Index index) {
  const Eigen::ArrayXd values = samples.points.col(index);
  const double variance = (values - values.mean()).square().mean();
  return {values.mean(), std::sqrt(variance / samples.convergence(index).ess_bulk)};
}

/// A unit Gaussian cut to x0 < 0.5. Its stand-in is off centre, too narrow and cut elsewhere.
class PoorlyStoodIn final : public Problem {
 public:
  explicit PoorlyStoodIn(double stand_in_cut) {
    exact_.margin = cut_at(0.5);
    rough_.margin = cut_at(stand_in_cut);
  }
  [[nodiscard]] const Prior& prior() const override { return exact_.prior(); }
  [[nodiscard]] bool has_stand_in() const override { return true; }
  std::vector<Evaluation> evaluate(const Eigen::MatrixXd& points, const Request& request) override {
    if (!request.of_stand_in) exact_calls += points.rows();
    return (request.of_stand_in ? rough_ : exact_).evaluate(points, request);
  }

  Eigen::Index exact_calls = 0;

 private:
  static Formula cut_at(double edge) {
    return [edge](const VectorXd& x) {
      return ValueAndGradient{(x[0] - edge) / 10, VectorXd::Unit(2, 0) / 10};
    };
  }

  Target exact_{box(2, 4), unit_gaussian};
  Target rough_{box(2, 4), [](const VectorXd& x) {
                  const VectorXd offset = x.array() - 0.4;
                  return ValueAndGradient{-0.55 * offset.squaredNorm(), -1.1 * offset};
                }};
};

/// Two narrow modes at +-(2, 2), each the other's mirror image but for a factor in L.
class Mirrored final : public Problem {
 public:
  explicit Mirrored(double step) { target_.step = step; }
  [[nodiscard]] const Prior& prior() const override { return target_.prior(); }
  std::vector<Evaluation> evaluate(const Eigen::MatrixXd& points, const Request& request) override {
    return target_.evaluate(points, request);
  }
  [[nodiscard]] std::optional<VectorXd> mirror_image(const VectorXd& point) const override {
    return -point.reverse();
  }

 private:
  Distribution leaning_{.kind = Distribution::Kind::normal, .mean = 1, .sigma = 2};
  Target target_{{.free = {{"a", leaning_}, {"b", {.low = -2, .high = 5}}}}, [](const VectorXd& x) {
                   const VectorXd offset = x.array() - std::copysign(2, x.sum());
                   return ValueAndGradient{-50 * offset.squaredNorm(), -100 * offset};
                 }};
};

}  // namespace

TEST_CASE("Chains weigh mirror modes by the prior, and by L where the mirror is not true") {
  const double step = GENERATE(0.0, -2.0);
  Mirrored problem(step);
  const Samples samples =
      sample(problem,
             hamiltonian_sampler({.min_ess = 8000, .max_transitions = 100'000, .jumps = 0}))
          .samples;
  REQUIRE(samples.converged);
  // The prior cuts half of the lower mode away, and leans to the upper by exp(4 / 4.01).
  const double odds = 2 * std::exp(4 / 4.01 + step);
  const KnownTarget upper{.problem = Target(box(2, 1), unit_gaussian),
                          .quantity = [](const VectorXd& x) { return x[0] > 0 ? 1.0 : 0.0; }};
  check_estimate(upper.measure(samples), odds / (1 + odds), 0.007);
}

TEST_CASE("Chains that move by a poor stand-in still give the exact posterior") {
  const auto [algorithm, jumps, cut] =
      GENERATE(std::tuple(Algorithm::nuts, 0, 0.2), std::tuple(Algorithm::hmc, 0, 1.0),
               std::tuple(Algorithm::nuts, 32, 1.0));
  CAPTURE(algorithm, jumps, cut);
  PoorlyStoodIn problem(cut);
  const Samples samples = sample(problem, hamiltonian_sampler({.algorithm = algorithm,
                                                               .min_ess = 10'000,
                                                               .max_transitions = 2'000'000,
                                                               .jumps = jumps}))
                              .samples;
  REQUIRE(samples.converged);
  CHECK(samples.points.col(0).maxCoeff() <= 0.5);
  // The first is -phi(0.5) / Phi(0.5).
  for (const auto& [index, mean] : {std::pair(0, -0.5092), std::pair(1, 0.0)})
    check_estimate(mean_of(samples, index), mean, 0.011);
  CHECK(problem.exact_calls < 12L * samples.diagnostics["transitions"].get<int>());
}

TEST_CASE("Samplers recover a unit Gaussian") { check_target(known_target("gaussian"), 0.1); }

TEST_CASE("Samplers recover a rotated Gaussian of condition 10^4, as cheaply as a round one") {
  CHECK(check_target(known_target("rotated"), 0.07).samples.statistics.at("n_steps").mean() < 10);
}

TEST_CASE("Samplers recover the masses of two modes") {
  check_target(known_target("two_modes"), 0.015, {.min_ess = 2000});
}

TEST_CASE("Samplers recover a Gaussian cut to a ball") {
  const Samples samples = check_target(known_target("ball"), 0.03).samples;
  CHECK_THAT(samples.diagnostics["discarded_share"].get<double>(),
             Catch::Matchers::WithinAbs(0.2, 0.1));
}

TEST_CASE("Samplers recover a Gaussian cut to its tail") {
  check_target(known_target("tail"), 0.005);
}

TEST_CASE("Samplers recover a Gaussian with a step") { check_target(known_target("step"), 0.005); }

TEST_CASE("Samplers recover a banana") {
  check_target(known_target("banana"), 0.9, {.min_ess = 20'000, .target_acceptance = 0.98});
}

TEST_CASE("Samplers reach the neck of a funnel") {
  skip_unless_all();
  check_target(known_target("funnel"), 0.005, {.min_ess = 2000, .target_acceptance = 0.999});
}

TEST_CASE("Samplers keep to a prior's constraint") { check_target(constrained_square(), 0.003); }

TEST_CASE("Samplers stay out of where the likelihood is NaN, and count such points") {
  const Target broken(box(2, 10), [](const VectorXd& x) {
    return x[0] < 2 ? unit_gaussian(x) : ValueAndGradient{std::nan(""), x * std::nan("")};
  });
  const KnownTarget target{"", broken, 0, [](const VectorXd& x) { return x[0]; }, -0.05525};
  CHECK(check_target(target, 0.011).evaluations.not_a_number > 0);
}

TEST_CASE("A spike beyond the cut that outweighs the penalty does not hold a chain") {
  Target trapped(box(1, 10), [](const VectorXd& x) {
    const double spike = 1e4 * std::exp(-2 * std::pow(x[0] - 6, 2));
    return ValueAndGradient{spike - x[0] * x[0] / 2, -x.array() - 4 * (x[0] - 6) * spike};
  });
  trapped.margin = [](const VectorXd& x) {
    return ValueAndGradient{x[0] / 100, VectorXd::Constant(1, 0.01)};
  };
  check_target(
      {"", trapped, 0, [](const VectorXd& x) { return x[0]; }, -std::sqrt(2 / std::numbers::pi)},
      0.02, {.min_ess = 2000});
}

TEST_CASE("Jumps keep the posterior, and the draws give its evidence") {
  const auto [name, precision] =
      GENERATE(std::pair("two_modes", 0.009), std::pair("tail", 0.009), std::pair("step", 0.009));
  CAPTURE(name);
  KnownTarget target = known_target(name);
  const Samples samples = sample(target.problem, hamiltonian_sampler({.min_ess = 4000})).samples;
  CHECK(samples.diagnostics["jumped_share"].get<double>() > 0.5);
  check_estimate(target.measure(samples), target.mean, precision);
  check_estimate(estimate_evidence(target.problem, samples, 0).log_evidence, target.log_evidence,
                 0.02);
}

TEST_CASE("Chains resume exactly") {
  KnownTarget target = known_target("tail");
  check_resumption(target.problem, hamiltonian_sampler());
}

TEST_CASE("Chains stop unconverged at their cap") {
  Target target(box(4, 10), unit_gaussian);
  const Samples samples =
      sample(target, hamiltonian_sampler({.min_ess = 1e6, .max_transitions = 120})).samples;
  CHECK(!samples.converged);
  CHECK(samples.parameter(0).rows() == 120);
}

TEST_CASE("Chains report a cut that no point passes") {
  Target target = hopeless();
  CHECK_THROWS_AS(sample(target, hamiltonian_sampler()), InputError);
}

}  // namespace ligeia
