#include <ATen/ATen.h>

#include "ligeia/models/shapes.hpp"
#include "mass_range.hpp"

namespace ligeia {
namespace {

using Terms = std::vector<MassFactors>;

const ParameterInfo kBeta{"beta", R"(\beta)"};

/// m2^beta, tapered over [low, low + width], and normalised up to the lesser of m1 and `high`. The
/// normaliser is at least `least` times m1^(beta + 1).
Terms conditional(const Tensor& spectrum, const Axis& mass, const Tensor& beta, const Tensor& low,
                  const Tensor& width, const Tensor& high, double least) {
  const auto taper = [&](const Axis& m) { return m.log_taper(low, width).exp(); };
  const auto power = [&](const Axis& m) { return (beta * m.log_value()).exp(); };
  const Tensor normaliser =
      mass.cumulative([&](const Axis& m) { return power(m) * taper(m); }, low, high);
  const Tensor raised = power(mass);
  const Tensor floored =
      least > 0 ? normaliser + least * raised * mass.value() : normaliser + kTiny;
  // m2^beta = m1^beta q^beta: so split, no factor spans more than float32 can hold.
  return {{.primary = spectrum * raised / floored,
           .secondary = taper(mass) * mass.below(high),
           .ratio_power = beta}};
}

/// Makes the terms' sum a density of m2 <= m1.
Terms normalised(Terms terms, const Tensor& spectrum, const Axis& mass) {
  Tensor total = at::scalar_tensor(1e-100, spectrum.options());
  for (const MassFactors& term : terms) {
    const Tensor power = (term.ratio_power * mass.log_value()).exp();
    total = total + mass.ordered_integral(spectrum / power, term.secondary * power);
  }
  const Tensor primary = spectrum * total.reciprocal();
  for (MassFactors& term : terms) term.primary = primary;
  return terms;
}

}  // namespace

Secondary conditional_power_law() {
  return {.declares = {.parameters = {kBeta}},
          .factors = [](const Parameters& p, const Tensor& spectrum, const Axis& mass,
                        const Axis& /*ratio*/) {
            return conditional(spectrum, mass, p["beta"], p["mmin"], p["delta_m"], p["mmax"], 0);
          }};
}

Secondary own_taper_power_law() {
  return {
      .declares = {.parameters = {kBeta, mass_parameter("m2_low", R"(m_{2,\mathrm{low}})"),
                                  mass_parameter("delta_m2", R"(\delta_{m,2})")}},
      .mass_knots =
          [](const Parameters& p) {
            return at::cat({p["m2_low"], p["m2_low"] + p["delta_m2"]}, -1);
          },
      .factors =
          [](const Parameters& p, const Tensor& spectrum, const Axis& mass, const Axis& /*ratio*/) {
            // Unlike the spectrum, the normaliser vanishes deep in this taper.
            return conditional(spectrum, mass, p["beta"], p["m2_low"], p["delta_m2"],
                               p.constant(1e4), 1e-12);
          }};
}

Secondary gaussian_ratio() {
  return {
      .declares = {.parameters = {{"mu_q", R"(\mu_q)"}, {"sigma_q", R"(\sigma_q)", kNonNegative}}},
      .ratio_knots =
          [](const Parameters& p) {
            return peak_knots(p["mu_q"], p["sigma_q"], p.constant(0)).clamp_max(1);
          },
      .factors =
          [](const Parameters& p, const Tensor& spectrum, const Axis& mass, const Axis& ratio) {
            return Terms{{.primary = spectrum / mass.value(),
                          .ratio = gaussian(ratio, p["mu_q"], p["sigma_q"])}};
          }};
}

Secondary flat_ratio() {
  return {
      .factors = [](const Parameters& /*p*/, const Tensor& spectrum, const Axis& mass,
                    const Axis& /*ratio*/) { return Terms{{.primary = spectrum / mass.value()}}; }};
}

Secondary pairing() {
  return {.declares = {.parameters = {kBeta}},
          .factors = [](const Parameters& p, const Tensor& spectrum, const Axis& mass,
                        const Axis& /*ratio*/) {
            return normalised({{.secondary = spectrum, .ratio_power = p["beta"]}}, spectrum, mass);
          }};
}

Secondary broken_pairing(const std::function<Tensor(const Parameters&)>& knee) {
  return {.declares = {.parameters = {{"beta_1", R"(\beta_1)"}, {"beta_2", R"(\beta_2)"}}},
          .factors = [knee](const Parameters& p, const Tensor& spectrum, const Axis& mass,
                            const Axis& /*ratio*/) {
            const Tensor heavy = spectrum * mass.above(knee(p));
            return normalised({{.secondary = spectrum - heavy, .ratio_power = p["beta_1"]},
                               {.secondary = heavy, .ratio_power = p["beta_2"]}},
                              spectrum, mass);
          }};
}

}  // namespace ligeia
