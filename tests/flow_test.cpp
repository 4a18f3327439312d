#include "ligeia/samplers/flow.hpp"

#include <Eigen/LU>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <numbers>

namespace ligeia {
namespace {

using Catch::Matchers::WithinAbs;
using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;

/// A normalised banana: x ~ N(0, 1), y ~ N(x^2, 0.3^2).
ArrayXd banana(const MatrixXd& points) {
  const ArrayXd x = points.col(0);
  const ArrayXd off = (points.col(1).array() - x.square()) / 0.3;
  return -(x.square() + off.square()) / 2 - std::log(2 * std::numbers::pi * 0.3);
}

}  // namespace

TEST_CASE("A flow with random weights inverts, and its slope is its Jacobian's") {
  const Index dimension = GENERATE(1, 2, 5);
  const FlowShape shape = GENERATE(FlowShape{2, 0}, FlowShape{0, 2}, FlowShape{1, 1});
  Random random{3};
  Flow flow = Flow::identity(dimension, shape);
  flow.weights += 0.05 * random.normal(flow.weights.size()).cast<float>();
  flow.centre = random.normal(dimension);
  flow.whitening += 0.2 * random.normal(dimension, dimension);

  const Flow::Mapped drawn = flow.from_latent(2 * random.normal(600, dimension));
  const Flow::Mapped back = flow.to_latent(drawn.points);
  CHECK((back.latent - drawn.latent).cwiseAbs().maxCoeff() < 1e-3);
  CHECK((back.log_slope - drawn.log_slope).abs().maxCoeff() < 1e-3);
  const MatrixXd steps = 5e-4 * MatrixXd::Identity(dimension, dimension);
  for (Index i = 0; i < 20; ++i) {
    const MatrixXd jacobian = (flow.to_latent(steps.rowwise() + drawn.points.row(i)).latent -
                               flow.to_latent((-steps).rowwise() + drawn.points.row(i)).latent) /
                              1e-3;
    CHECK_THAT(std::log(std::abs(jacobian.determinant())), WithinAbs(drawn.log_slope[i], 0.01));
  }
}

TEST_CASE("A flow learns a banana from weighted points, with or without their volumes") {
  Random random{4};
  WeightedPoints data{.points =
                          MatrixXd::NullaryExpr(100'000, 2, [&] { return random.uniform(); })};
  data.points.col(0) = 8 * data.points.col(0).array() - 4;
  data.points.col(1) = 18 * data.points.col(1).array() - 2;
  data.log_weights = banana(data.points);
  if (GENERATE(false, true)) data.log_volumes = ArrayXd::Zero(data.points.rows());
  const Flow flow = Flow::identity(2).fitted(data, random, {.steps = 400});

  MatrixXd fresh = random.normal(5000, 2);
  fresh.col(1) = 0.3 * fresh.col(1) + fresh.col(0).cwiseAbs2();
  // The best Gaussian's divergence is 1.57.
  CHECK_THAT((banana(fresh) - flow.to_latent(fresh).log_density()).mean(), WithinAbs(0.02, 0.03));
}

}  // namespace ligeia
