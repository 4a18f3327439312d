#include "ligeia/models/distances.hpp"

#include <boost/numeric/odeint/integrate/integrate_adaptive.hpp>
#include <boost/numeric/odeint/stepper/generation/generation_controlled_runge_kutta.hpp>
#include <boost/numeric/odeint/stepper/generation/generation_runge_kutta_dopri5.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <cmath>
#include <numbers>

#include "ligeia/core/random.hpp"
#include "ligeia/models/model.hpp"
#include "tensors.hpp"

namespace ligeia {
namespace {

using Catch::Matchers::WithinAbs;
using Catch::Matchers::WithinRel;

struct Distances {
  double comoving = 0;
  double gw = 0;
};

/// Integrates Dc and the running Planck mass in z. Absent parameters take their LCDM and GR values.
Distances integrate(Values p, double z) {
  p.merge(Values{{"w0", -1}, {"wa", 0}, {"Xi0", 1}, {"n", 1}, {"cM", 0}});
  using State = std::array<double, 2>;
  const auto slopes = [&](const State& /*state*/, State& slope, double x) {
    const double dark =
        std::pow(1 + x, 3 * (1 + p["w0"] + p["wa"])) * std::exp(-3 * p["wa"] * x / (1 + x));
    const double squared = p["Om0"] * std::pow(1 + x, 3) + (1 - p["Om0"]) * dark;
    slope = {1 / std::sqrt(squared), p["cM"] / (2 * (1 + x) * squared)};
  };
  namespace odeint = boost::numeric::odeint;
  State state{};
  odeint::integrate_adaptive(
      odeint::make_controlled(1e-13, 1e-13, odeint::runge_kutta_dopri5<State>()), slopes, state,
      0.0, z, z / 100);
  const double comoving = 299792.458 / p["H0"] * state[0];
  const double ratio = (p["Xi0"] + (1 - p["Xi0"]) * std::pow(1 + z, -p["n"])) * std::exp(state[1]);
  return {.comoving = comoving, .gw = comoving * (1 + z) * ratio};
}

struct Universe {
  Cosmology cosmology;
  Propagation propagation;
  std::map<std::string, std::pair<double, double>> ranges;
};

void check_against_odeint(const Universe& universe, const Values& values, double z) {
  std::vector<std::string> names;
  std::vector<double> numbers;
  for (const auto& [name, value] : values) {
    names.push_back(name);
    numbers.push_back(value);
  }
  CAPTURE(names, numbers, z);
  const Tensor point = row(numbers).requires_grad_();
  const Distances exact = integrate(values, z);
  const Distances above = integrate(values, z * (1 + 1e-4));
  const Distances below = integrate(values, z * (1 - 1e-4));
  const double du = 2e-4 * z / (1 + z);
  const double slope = (above.gw - below.gw) / du;
  const double volume =
      4 * std::numbers::pi / 3 * (std::pow(above.comoving, 3) - std::pow(below.comoving, 3));

  // The likelihood's tables use 128 intervals, and its direct path 4096.
  for (const auto& [intervals, tolerance] : {std::pair(128, 1e-4), std::pair(4096, 1e-6)}) {
    const Redshifts found = find_redshifts(universe.cosmology, universe.propagation, {point, names},
                                           row({exact.gw})[0], intervals);
    CHECK_THAT(number(found.log1p_z), WithinRel(std::log1p(z), tolerance));
    CHECK_THAT(number(found.distance_slope), WithinRel(slope, 10 * tolerance));
    CHECK_THAT(number(found.volume_slope), WithinRel(volume / du, 10 * tolerance));

    // At a fixed distance, du/dp = -(dD/dp) / (dD/du).
    const Tensor derivatives = gradient(found.log1p_z, point)[0];
    for (std::int64_t i = 0; i < std::ssize(names); ++i) {
      const auto shifted = [&](double step) {
        Values moved = values;
        moved[names[i]] += step;
        return integrate(moved, z).gw;
      };
      const double expected = (shifted(-1e-4) - shifted(1e-4)) / 2e-4 / slope;
      CHECK_THAT(number(derivatives[i]),
                 WithinRel(expected, 100 * tolerance) || WithinAbs(expected, tolerance));
    }
  }
}

}  // namespace

TEST_CASE("Redshifts, slopes and their derivatives in every parameter match Boost.Odeint") {
  Random random{1};
  for (Universe universe : std::vector<Universe>{
           {flat_lcdm(), general_relativity(), {}},
           {flat_wcdm(), general_relativity(), {{"w0", {-3, 0}}}},
           {flat_w0wacdm(), general_relativity(), {{"w0", {-3, 0}}, {"wa", {-3, 0}}}},
           {flat_w0wacdm(),
            xi0_propagation(),
            {{"w0", {-2, -1}}, {"wa", {0, 1}}, {"Xi0", {0.4, 10}}, {"n", {0.1, 10}}}},
           {flat_lcdm(), cm_propagation(), {{"Om0", {0.25, 0.99}}, {"cM", {-8, 50}}}}}) {
    universe.ranges.insert({{"H0", {10, 200}}, {"Om0", {0.01, 0.99}}});
    for (int trial = 0; trial < 20; ++trial) {
      Values values;
      for (const auto& [name, range] : universe.ranges) {
        values[name] = std::lerp(range.first, range.second, random.uniform());
      }
      check_against_odeint(universe, values, 1e-3 * std::pow(19e3, random.uniform()));
    }
  }
}

TEST_CASE("A GW distance that folds back is flagged") {
  const auto monotonic = [](double matter) {
    const Parameters p = fixed({{"H0", 70}, {"Om0", matter}, {"cM", -10}});
    return find_redshifts(flat_lcdm(), cm_propagation(), p, row({100})[0], 128)
        .monotonic.item<bool>();
  };
  CHECK(monotonic(0.17));
  CHECK(!monotonic(0.14));
}

TEST_CASE("The Jacobian from source (m1, q, z) to detector (m1, m2, D) has its known value") {
  const Values values{{"H0", 67.9}, {"Om0", 0.3065}};
  const Redshifts found = find_redshifts(flat_lcdm(), general_relativity(), fixed(values),
                                         row({integrate(values, 0.5).gw})[0], 4096);
  // m1 (1 + z)^2 dD/dz, where dD/du = (1 + z) dD/dz.
  CHECK_THAT(30 * 1.5 * number(found.distance_slope), WithinAbs(471210.85, 0.02));
}

}  // namespace ligeia
