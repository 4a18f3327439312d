#include "ligeia/models/shapes.hpp"
#include "mass_range.hpp"

namespace ligeia {

MassSpectrum multi_peak() {
  const std::vector<std::string> names{"low", "high"};
  Declaration declares{.parameters = {{"alpha", R"(\alpha)"}}};
  declares.add(declare_peaks(names));
  declares.add(with_mass_range({{"lambda_g", R"(\lambda_g)", kFraction},
                                {"lambda_g_low", R"(\lambda_{g,\mathrm{low}})", kFraction}}));
  return {.declares = declares,
          .knots =
              [=](const Parameters& p) {
                return at::cat({mass_range_knots(p), knots_of_peaks(p, names)}, -1);
              },
          .density =
              [=](const Parameters& p, const Axis& mass) {
                const Tensor peaks = peak(mass, of_peaks(p, "mu_g_", names),
                                          of_peaks(p, "sigma_g_", names), p["mmin"]);
                const Tensor shares =
                    p["lambda_g"] * at::stack({p["lambda_g_low"], 1 - p["lambda_g_low"]});
                const Tensor mixture =
                    (1 - p["lambda_g"]) * power_law(mass, -p["alpha"], p["mmin"], p["mmax"]) +
                    (shares * peaks).sum(0);
                return tapered(mass, mixture, p["mmin"], p["delta_m"]);
              }};
}

}  // namespace ligeia
