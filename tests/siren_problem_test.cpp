#include "ligeia/likelihood/siren_problem.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <cmath>

#include "effort.hpp"
#include "ligeia/samplers/diagnostics.hpp"
#include "mock.hpp"

namespace ligeia {
namespace {

using Catch::Matchers::WithinAbs;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The first `count` prior draws whose variance is under 1.
MatrixXd stable_draws(SirenProblem& problem, std::size_t count) {
  const MatrixXd points = prior_draws(problem.prior(), 20000);
  std::vector<Index> stable;
  for (Index i = 0; i < points.rows() && stable.size() < count; ++i) {
    const Evaluation result = problem.evaluate(points.row(i), {})[0];
    if (std::isfinite(result.log_likelihood) && result.margins[0] <= 0) stable.push_back(i);
  }
  REQUIRE(stable.size() == count);
  return points(stable, Eigen::placeholders::all);
}

template <class Test>
void for_each_model(const Test& test) {
  const auto catalog = mock_catalog();
  for (const ModelNames& names : every_model()) {
    CAPTURE(names.cosmology, names.propagation, names.mass, names.secondary);
    SirenProblem problem = wide_problem(names, catalog);
    test(problem);
  }
  INFO("dark sirens");
  SirenProblem dark =
      wide_problem({.mass = "power_law_peak", .photo_z_bias = true}, dark_mock_catalog());
  test(dark);
}

}  // namespace

TEST_CASE("A thinned stand-in follows ln L and its cut far better than a random selection would") {
  constexpr int kFactor = 8;
  SirenProblem problem = wide_problem({.mass = "power_law_peak"}, mock_catalog());
  problem.set_thinning(kFactor);
  const MatrixXd points = stable_draws(problem, 60);
  const std::vector<Evaluation> exact = problem.evaluate(points, {});
  const std::vector<Evaluation> rough = problem.evaluate(points, {.of_stand_in = true});
  VectorXd pulls(points.rows());
  VectorXd margin_gaps(points.rows());
  for (Index i = 0; i < points.rows(); ++i) {
    // Of ln L, from a random selection of as many.
    const double error = std::sqrt((kFactor - 1) * std::exp(exact[i].margins[0]));
    pulls[i] = std::abs(rough[i].log_likelihood - exact[i].log_likelihood) / error;
    margin_gaps[i] = std::abs(rough[i].margins[0] - exact[i].margins[0]);
  }
  CHECK(pulls.minCoeff() > 0);
  CHECK(quantile(pulls, 0.5) < 0.4);
  CHECK(quantile(margin_gaps, 0.5) < 0.5);
}

TEST_CASE("Injections that are merged across stored parts keep their sum and their N_eff") {
  constexpr std::size_t kParts = 48;
  constexpr std::size_t kEach = 1000;
  constexpr int kFactor = 2;
  const auto held = mock_catalog(12, 500, kParts * kEach);
  Catalog stored = *held;
  stored.injections.found = {};
  stored.injections.stored =
      std::make_shared<const StoredSamples>(std::vector(kParts, kEach), [&](std::size_t part) {
        return held->injections.slice(part * kEach, (part + 1) * kEach).found;
      });
  SirenProblem problem =
      wide_problem({.mass = "power_law_peak"}, std::make_shared<const Catalog>(std::move(stored)),
                   {.rule = Stability::Rule::effective_samples});
  problem.set_thinning(kFactor);
  const MatrixXd points = stable_draws(problem, 30);
  const std::vector<Evaluation> exact = problem.evaluate(points, {});
  const std::vector<Evaluation> rough = problem.evaluate(points, {.of_stand_in = true});
  Eigen::MatrixX2d gaps(points.rows(), 2);
  for (Index i = 0; i < points.rows(); ++i) {
    gaps.row(i) << std::abs(rough[i].log_likelihood - exact[i].log_likelihood),
        std::abs(rough[i].margins[1] - exact[i].margins[1]);
  }
  // Four are merged into one, which left out would give 12 ln 4 and ln 4.
  CHECK(quantile(gaps.col(0), 0.5) < 0.5);
  CHECK(quantile(gaps.col(1), 0.5) < 0.3);
}

TEST_CASE("A mirror image is another point of the same ln L, whose own image is the first") {
  SirenProblem problem = wide_problem({.mass = "power_law_peak"}, mock_catalog());
  const MatrixXd points = stable_draws(problem, 10);
  const auto at = [&](const VectorXd& x) {
    return problem.evaluate(x.transpose(), {})[0].log_likelihood;
  };
  for (const auto& point : points.transpose().colwise()) {
    const VectorXd image = problem.mirror_image(point).value_or(point);
    CHECK(image != point);
    CHECK(problem.mirror_image(image) == VectorXd(point));
    CHECK_THAT(at(image), WithinAbs(at(point), 1e-4));
  }
}

TEST_CASE("The fused path agrees with the direct one over each model's prior") {
  for_each_model([](SirenProblem& problem) {
    const VectorXd errors = problem.errors(stable_draws(problem, 60)).cwiseAbs();
    REQUIRE(errors.allFinite());
    CHECK(quantile(errors, 0.5) < 0.01);
    CHECK(quantile(errors, 0.95) < 0.1);
  });
}

TEST_CASE("The force is the gradient of the smoothed, penalised ln L") {
  for_each_model([](SirenProblem& problem) {
    const Prior& prior = problem.prior();
    const Request request{.kind = Request::Kind::force, .smoothing = 0.7, .penalty = 3};
    const auto at = [&](const VectorXd& position) {
      return problem.evaluate(prior.from_unbounded(position).transpose(), request)[0];
    };
    const auto objective = [&](const VectorXd& position) {
      const Evaluation result = at(position);
      return result.smoothed_log_likelihood - penalty(result.smoothed_margins, request.penalty);
    };
    Random random{8};
    VectorXd errors(sized(15, 40));
    for (Index found = 0; found < errors.size();) {
      const VectorXd position = prior.draw_unbounded(random);
      const Evaluation result = at(position);
      // Up to a variance of e, so that the penalty acts at some points.
      if (!std::isfinite(result.log_likelihood) || result.margins[0] > 1) continue;
      const VectorXd differences = VectorXd::NullaryExpr(prior.dimension(), [&](Index i) {
        const VectorXd step = 5e-4 * VectorXd::Unit(prior.dimension(), i);
        return (objective(position + step) - objective(position - step)) / 1e-3;
      });
      errors[found++] =
          (prior.pull_back(position, result.force) - differences).norm() / differences.norm();
    }
    CHECK(quantile(errors, 0.5) < 0.01);
    CHECK(quantile(errors, 0.9) < 0.05);
  });
}

TEST_CASE("No finite ln L has a gradient that is not finite, even at the prior's ends") {
  for_each_model([](SirenProblem& problem) {
    const Prior& prior = problem.prior();
    MatrixXd points = prior_draws(prior, sized(80, 600));
    Random random{9};
    for (Index i = 0; i < points.rows(); i += 2) {
      points.row(i) = prior.from_unit_cube(VectorXd::NullaryExpr(
          prior.dimension(), [&] { return std::clamp(1.4 * random.uniform() - 0.2, 0.0, 1.0); }));
    }
    const auto check = [&](const MatrixXd& batch) {
      int finite = 0;
      for (const Evaluation& result : problem.evaluate(batch, {.kind = Request::Kind::gradients})) {
        REQUIRE(!std::isnan(result.log_likelihood));
        if (!std::isfinite(result.log_likelihood)) continue;
        ++finite;
        CHECK((result.gradient.allFinite() && result.margin_gradients.allFinite()));
      }
      CHECK(finite > 0);
    };
    check(points);
    for (const Evaluation& result :
         problem.evaluate(points, {.kind = Request::Kind::force, .penalty = 100})) {
      CHECK((!std::isfinite(result.smoothed_log_likelihood) || result.force.allFinite()));
    }
    problem.set_accuracy(SirenProblem::kDirect);
    check(points.topRows(sized(4, 12)));
  });
}

TEST_CASE("Every request gives LibTorch's own exact value, whatever came before") {
  for_each_model([](SirenProblem& problem) {
    const MatrixXd points =
        stable_draws(problem, 3)(std::vector{0, 1, 2, 0}, Eigen::placeholders::all);
    const auto values = problem.evaluate(points, {});
    const auto forces = problem.evaluate(points, {.kind = Request::Kind::force});
    const auto gradients = problem.evaluate(points, {.kind = Request::Kind::gradients});
    for (Index i = 0; i < 3; ++i) {
      const Tensor point = row({points.row(i).begin(), points.row(i).end()}).requires_grad_();
      const Tensor expected = problem.likelihood().fused(point).log_likelihood;
      CHECK_THAT(values[i].log_likelihood, WithinAbs(number(expected), 1e-5));
      CHECK(forces[i].log_likelihood == values[i].log_likelihood);
      const Tensor slopes = gradient(expected, point);
      CHECK(gradients[i].gradient.isApprox(
          VectorXd::Map(slopes.const_data_ptr<double>(), points.cols()), 1e-4));
    }
    CHECK(forces[3].force == forces[0].force);
  });
}

TEST_CASE("Each stability rule follows its formula") {
  using Rule = Stability::Rule;
  const auto catalog = mock_catalog();
  SirenProblem plain = wide_problem(every_model()[0], catalog);
  const MatrixXd point = stable_draws(plain, 1);
  const SirenProblem::Terms terms = plain.terms(point);
  const double log_likelihood = terms.log_terms.sum();
  const double excess = std::log(terms.variances.sum() / 0.01);
  const auto under = [&](Rule rule) {
    return wide_problem(every_model()[0], catalog,
                        {.rule = rule, .max_variance = 0.01, .strength = 2})
        .evaluate(point, {.kind = Request::Kind::force})[0];
  };
  REQUIRE(excess > 0);
  CHECK_THAT(under(Rule::variance).margins[0], WithinAbs(excess, 1e-9));
  CHECK_THAT(under(Rule::none).log_likelihood, WithinAbs(log_likelihood, 1e-9));
  CHECK_THAT(under(Rule::penalty).log_likelihood,
             WithinAbs(log_likelihood - 2 * excess * excess, 1e-9));
  CHECK(under(Rule::penalty).margins.size() == 0);

  // 12 events of 500 samples: each needs 10 effective ones, and the injections 4 * 12.
  const double event_samples = 1 / (terms.variances.leftCols(12).maxCoeff() + 1.0 / 500);
  const double injections = 144 / terms.variances(0, 12);
  const Eigen::Vector2d expected(std::log(10 / event_samples), std::log(48 / injections));
  CHECK(under(Rule::effective_samples).margins.isApprox(expected, 1e-9));
}

}  // namespace ligeia
