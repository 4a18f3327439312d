#include "ligeia/samplers/weights.hpp"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <cmath>

namespace ligeia {

using Catch::Matchers::WithinAbs;
using Eigen::ArrayXd;

TEST_CASE("Sums and the ESS of weights survive huge logarithms and zeros") {
  const ArrayXd logs = Eigen::Array4d(1, 3, 0, 4).log() - 5000;
  CHECK_THAT(log_sum(logs), WithinAbs(std::log(8) - 5000, 1e-9));
  CHECK_THAT(weighted_ess(logs), WithinAbs(64.0 / 26, 1e-9));
  CHECK(weighted_ess(ArrayXd::Constant(3, -HUGE_VAL)) == 0);
  CHECK(log_sum(-HUGE_VAL, -HUGE_VAL) == -HUGE_VAL);
}

TEST_CASE("Resampling gives each index its share to within one copy, and a zero none") {
  Random random{1};
  for (int trial = 0; trial < 50; ++trial) {
    ArrayXd weights = (2 * random.normal(20)).array().exp();
    weights[trial % 20] = 0;
    const std::vector<Eigen::Index> chosen = resample(weights.log(), 77, random);
    REQUIRE(chosen.size() == 77);
    CHECK(std::ranges::count(chosen, trial % 20) == 0);
    for (Eigen::Index i = 0; i < 20; ++i) {
      CHECK_THAT(static_cast<double>(std::ranges::count(chosen, i)),
                 WithinAbs(77 * weights[i] / weights.sum(), 1));
    }
  }
}

TEST_CASE("Pareto k is the shape of a Pareto tail") {
  const ArrayXd levels = ArrayXd::LinSpaced(100'000, 0.5e-5, 1 - 0.5e-5);
  for (const double shape : {0.2, 0.5, 0.9})
    CHECK_THAT(pareto_k(-shape * levels.log()), WithinAbs(shape, 0.02));
  CHECK(pareto_k(levels.log()) < 0);
  CHECK(std::isnan(pareto_k(levels.head(10))));
}

}  // namespace ligeia
