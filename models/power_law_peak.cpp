#include "ligeia/models/shapes.hpp"
#include "mass_range.hpp"

namespace ligeia {

MassSpectrum power_law_peak() {
  return {.declares = with_mass_range({{"alpha", R"(\alpha)"},
                                       mass_parameter("mu_g", R"(\mu_g)"),
                                       mass_parameter("sigma_g", R"(\sigma_g)"),
                                       {"lambda_peak", R"(\lambda_\mathrm{peak})", kFraction}}),
          .knots =
              [](const Parameters& p) {
                return at::cat(
                    {mass_range_knots(p), peak_knots(p["mu_g"], p["sigma_g"], p["mmin"])}, -1);
              },
          .density =
              [](const Parameters& p, const Axis& mass) {
                const Tensor mixture =
                    (1 - p["lambda_peak"]) * power_law(mass, -p["alpha"], p["mmin"], p["mmax"]) +
                    p["lambda_peak"] * peak(mass, p["mu_g"], p["sigma_g"], p["mmin"]);
                return tapered(mass, mixture, p["mmin"], p["delta_m"]);
              }};
}

}  // namespace ligeia
