#include "ligeia/models/shapes.hpp"
#include "mass_range.hpp"

namespace ligeia {

MassSpectrum multi_peak() {
  return {
      .declares = with_mass_range({{"alpha", R"(\alpha)"},
                                   mass_parameter("mu_g_low", R"(\mu_{g,\mathrm{low}})"),
                                   mass_parameter("sigma_g_low", R"(\sigma_{g,\mathrm{low}})"),
                                   mass_parameter("mu_g_high", R"(\mu_{g,\mathrm{high}})"),
                                   mass_parameter("sigma_g_high", R"(\sigma_{g,\mathrm{high}})"),
                                   {"lambda_g", R"(\lambda_g)", kFraction},
                                   {"lambda_g_low", R"(\lambda_{g,\mathrm{low}})", kFraction}}),
      .knots =
          [](const Parameters& p) {
            return at::cat(
                {mass_range_knots(p), peak_knots(p["mu_g_low"], p["sigma_g_low"], p["mmin"]),
                 peak_knots(p["mu_g_high"], p["sigma_g_high"], p["mmin"])},
                -1);
          },
      .density =
          [](const Parameters& p, const Axis& mass) {
            const Tensor peaks = peak(mass, p.stack({"mu_g_low", "mu_g_high"}),
                                      p.stack({"sigma_g_low", "sigma_g_high"}), p["mmin"]);
            const Tensor shares =
                p["lambda_g"] * at::stack({p["lambda_g_low"], 1 - p["lambda_g_low"]});
            const Tensor mixture =
                (1 - p["lambda_g"]) * power_law(mass, -p["alpha"], p["mmin"], p["mmax"]) +
                (shares * peaks).sum(0);
            return tapered(mass, mixture, p["mmin"], p["delta_m"]);
          }};
}

}  // namespace ligeia
