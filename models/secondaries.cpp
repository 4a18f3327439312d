#include <ATen/ATen.h>

#include "ligeia/models/components.hpp"
#include "ligeia/models/shapes.hpp"

namespace ligeia {

Secondary conditional_power_law() {
  return {.declares = {.parameters = {{"beta", R"(\beta)"}}},
          .factors = [](const Parameters& p, const Tensor& spectrum, const Axis& mass,
                        const Axis& /*ratio*/) {
            const auto taper = [&](const Axis& m) {
              return m.log_taper(p["mmin"], p["delta_m"]).exp();
            };
            const auto power = [&](const Axis& m) { return (p["beta"] * m.log_value()).exp(); };
            const Tensor normaliser = mass.cumulative(
                [&](const Axis& m) { return power(m) * taper(m); }, p["mmin"], p["mmax"]);
            // m2^beta = m1^beta q^beta: so split, no factor spans more than float32 can hold.
            return MassFactors{.primary = spectrum * power(mass) / (normaliser + kTiny),
                               .secondary = taper(mass) * mass.below(p["mmax"]),
                               .ratio_power = p["beta"]};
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
            return MassFactors{.primary = spectrum / mass.value(),
                               .ratio = gaussian(ratio, p["mu_q"], p["sigma_q"])};
          }};
}

Secondary pairing() {
  return {.declares = {.parameters = {{"beta", R"(\beta)"}}},
          .factors = [](const Parameters& p, const Tensor& spectrum, const Axis& /*mass*/,
                        const Axis& /*ratio*/) {
            return MassFactors{
                .primary = spectrum, .secondary = spectrum, .ratio_power = p["beta"]};
          }};
}

}  // namespace ligeia
