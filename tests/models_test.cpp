#include <boost/math/quadrature/tanh_sinh.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <numbers>

#include "ligeia/models/model.hpp"
#include "ligeia/models/shapes.hpp"
#include "tensors.hpp"

namespace ligeia {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;
using Catch::Matchers::WithinRel;

Tensor spectrum(const MassSpectrum& mass, const Parameters& p, const Tensor& masses) {
  const Axis axis = Axis::exact(mass.knots(p), masses);
  return axis.at_samples(mass.density(p, axis));
}

double planck_taper(double m, double start, double width) {
  const double t = (m - start) / width;
  if (t <= 0 || t >= 1) return t <= 0 ? 0 : 1;
  return 1 / (1 + std::exp(1 / t + 1 / (t - 1)));
}

}  // namespace

TEST_CASE("A power law is smooth through a slope of -1") {
  const Tensor slope = row({GENERATE(-1 - 1e-9, -1.0, -1 + 1e-9)}).requires_grad_();
  const Axis axis = Axis::exact(row({5, 50}), row({10}));
  const Tensor density = axis.at_samples(power_law(axis, slope, row({5}), row({50})));
  CHECK_THAT(number(density), WithinAbs(0.0434294, 1e-7));
  CHECK_THAT(number(gradient(density.log(), slope)), WithinAbs(-0.458145, 1e-6));
}

TEST_CASE("A Gaussian is normalised on the range that it is cut to") {
  const auto density = [](double high, double at) {
    const Axis axis = Axis::exact(row({2, 120, high}), row({at}));
    const Tensor whole = gaussian(axis, row({120}), row({5}));
    return number(axis.at_samples(axis.normalise(whole * axis.between(row({2}), row({high})))));
  };
  CHECK_THAT(density(200, 120), WithinAbs(0.079788, 1e-6));
  CHECK_THAT(density(120, 120 - 1e-9), WithinAbs(0.159577, 1e-6));
  CHECK(density(120, 121) == 0);
}

TEST_CASE("A Gaussian cut far out in its tail keeps its value and a gradient") {
  const Tensor mean = row({-1}).requires_grad_();
  const Axis axis = Axis::exact(row({0, 1}), row({0.01}));
  const Tensor log_density = axis.at_samples(gaussian(axis, mean, row({0.1}))).log();
  CHECK_THAT(number(log_density), WithinAbs(3.609932, 1e-6));
  // (x - mean) / sigma^2, less the inverse Mills ratio at ten sigma over sigma.
  CHECK_THAT(number(gradient(log_density, mean)), WithinAbs(101 - 100.98093, 1e-4));
}

TEST_CASE("The conditional density of m2 integrates to 1 just above mmin") {
  const double taper = GENERATE(0.1, 5.0);
  const double beta = GENERATE(-2.0, 6.0);
  const Model model = make_model({.mass = "power_law_peak"});
  const Parameters p = fixed({{"alpha", 3},
                              {"mu_g", 30},
                              {"sigma_g", 4},
                              {"lambda_peak", 0.1},
                              {"mmin", 5},
                              {"mmax", 90},
                              {"delta_m", taper},
                              {"beta", beta}});
  for (const double mass_1 : {5.0, 5.0001, 5.004, 5.02, 5.05, 5.1, 5.3, 5.5}) {
    CAPTURE(taper, beta, mass_1);
    const Tensor mass_2 = at::linspace(5, mass_1, 40'001, at::kDouble).unsqueeze(0);
    const Tensor joint = model.mass_density(p, at::full_like(mass_2, mass_1), mass_2);
    REQUIRE(joint.isfinite().logical_and(joint >= 0).all().item<bool>());
    const double marginal = number(spectrum(model.subpopulations[0].mass, p, row({mass_1})));
    // Deeper in the taper, p(m1) itself is lost to float64.
    if (marginal < 1e-120) continue;
    CHECK_THAT(number(at::trapezoid(joint, mass_2)) / marginal, WithinAbs(1, 1e-4));
  }
}

TEST_CASE("Steep tapered power laws are normalised") {
  const std::pair slope_and_taper = GENERATE(std::pair(60.0, 3.0), std::pair(150.0, 8.0),
                                             std::pair(200.0, 20.0), std::pair(200.0, 0.001));
  const double alpha = slope_and_taper.first;
  const double width = slope_and_taper.second;
  const auto shape = [&](double m) { return std::pow(m / 9, -alpha) * planck_taper(m, 9, width); };
  boost::math::quadrature::tanh_sinh<double> quadrature;
  const double integral =
      quadrature.integrate(shape, 9.0, 9 + width) + quadrature.integrate(shape, 9 + width, 30.0);
  const Parameters p =
      fixed({{"alpha_1", alpha}, {"mmin_1", 9}, {"mmax_1", 30}, {"delta_m_1", width}});
  CHECK_THAT(number(spectrum(smooth_power_laws(1), p, row({10}))),
             WithinRel(shape(10) / integral, 1e-6));
}

TEST_CASE("A table keeps the mass and the place of a peak narrower than its cells") {
  const MassSpectrum mass = power_law_peak();
  const double mean = GENERATE(30.0, 30.003, 30.011);
  const Parameters p = fixed({{"alpha", 3},
                              {"mu_g", mean},
                              {"sigma_g", GENERATE(0.0, 0.001)},
                              {"lambda_peak", 0.25},
                              {"mmin", 5},
                              {"mmax", 20},
                              {"delta_m", 0}});
  const Axis axis = Axis::log_table(mass.knots(p), 4096);
  const Tensor& m = axis.value();
  const Tensor in_peak = mass.density(p, axis) * (m > 25);
  CHECK_THAT(number(at::trapezoid(in_peak, m)), WithinRel(0.25, 1e-3));
  CHECK_THAT(number(at::trapezoid(in_peak * m, m)), WithinRel(0.25 * mean, 1e-3));
}

TEST_CASE("The Madau-Dickinson rate is 1 today") {
  const Parameters p = fixed({{"gamma", 2.7}, {"kappa", 2.9}, {"zp", 1.9}});
  const Tensor rate = madau_dickinson().log_rate(p, row({0, std::numbers::ln2})).exp()[0];
  CHECK_THAT(number(rate[0]), WithinAbs(1, 1e-12));
  CHECK_THAT(number(rate[1]), WithinAbs(5.79173, 1e-5));
}

TEST_CASE("A population written in q or in m2 has one density") {
  // With beta = 0 and no taper, m2 is uniform on [mmin, m1]; so is q under a very wide Gaussian.
  const Parameters p = fixed({{"alpha", 2},
                              {"mu_g", 30},
                              {"sigma_g", 4},
                              {"lambda_peak", 0.1},
                              {"mmin", 0.002},
                              {"mmax", 90},
                              {"delta_m", 0},
                              {"beta", 0},
                              {"mu_q", 0.5},
                              {"sigma_q", 1e4}});
  const Tensor mass_1 = row({20, 33, 80});
  const Tensor mass_2 = row({19, 10, 50});
  const auto density = [&](const char* secondary) {
    return make_model({.mass = "power_law_peak", .secondary = secondary})
        .mass_density(p, mass_1, mass_2);
  };
  CHECK(at::allclose(density("conditional_power_law") * (1 - 0.002 / mass_1),
                     density("gaussian_ratio"), 1e-6, 0));
}

TEST_CASE("Any number of smooth power laws can be named, and unknown names get a suggestion") {
  CHECK(make_model({.mass = "7spl", .secondary = "pairing"}).declaration().simplex.size() == 6);
  CHECK_THROWS_WITH(make_model({.mass = "powerlaw_peak"}), ContainsSubstring("'power_law_peak'"));
  CHECK_THROWS_WITH(make_model({.mass = "3spl"}), ContainsSubstring("gaussian_ratio"));
}

}  // namespace ligeia
