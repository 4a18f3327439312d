#include "ligeia/samplers/diagnostics.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <cmath>

#include "ligeia/core/random.hpp"

namespace ligeia {
namespace {

using Catch::Matchers::WithinRel;

/// Four stationary AR(1) chains of unit variance.
Eigen::MatrixXd autoregressive(double correlation) {
  Random random{3};
  Eigen::MatrixXd draws(20'000, 4);
  double value = random.normal();
  for (double& draw : draws.reshaped()) {
    draw = value = correlation * value + std::sqrt(1 - correlation * correlation) * random.normal();
  }
  return draws;
}

}  // namespace

TEST_CASE("The ESS of autoregressive chains is N (1 - r) / (1 + r)") {
  for (const double r : {-0.3, 0.0, 0.8}) {
    const Convergence result = diagnose(autoregressive(r).array().exp());
    CHECK_THAT(result.ess_bulk, WithinRel(80'000 * (1 - r) / (1 + r), 0.08));
    CHECK(result.r_hat < 1.002);
  }
}

TEST_CASE("R-hat sees a chain that is shifted, wider or drifting") {
  Eigen::MatrixXd shifted = autoregressive(0);
  Eigen::MatrixXd wider = shifted;
  Eigen::MatrixXd drifting = shifted;
  shifted.col(0).array() += 0.5;
  wider.col(0) *= 2;
  drifting.colwise() += Eigen::VectorXd::LinSpaced(drifting.rows(), 0, 1);
  for (const auto& draws : {shifted, wider, drifting}) CHECK(diagnose(draws).r_hat > 1.02);
}

TEST_CASE("Constant chains have no diagnostics") {
  const Convergence result = diagnose(Eigen::MatrixXd::Ones(100, 4));
  CHECK((std::isnan(result.r_hat) && std::isnan(result.ess_bulk) && std::isnan(result.ess_tail)));
}

TEST_CASE("The E-BFMI of autoregressive energies is 2 (1 - r)") {
  CHECK_THAT(e_bfmi(autoregressive(0.8).col(0)), WithinRel(0.4, 0.06));
}

TEST_CASE("Quantiles interpolate between order statistics") {
  const Eigen::Vector4d values(4, 1, 10, 2);
  CHECK(quantile(values, 0) == 1);
  CHECK(quantile(values, 0.5) == 3);
  CHECK(quantile(values, 1) == 10);
}

}  // namespace ligeia
