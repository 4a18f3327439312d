#include "ligeia/models/shapes.hpp"
#include "mass_range.hpp"
#include "numbered.hpp"

namespace ligeia {

MassSpectrum broken_power_law_two_peaks() {
  const std::vector<std::string> peaks{"low", "high"};
  Declaration declares = with_mass_range({{"alpha_1", R"(\alpha_1)"},
                                          {"alpha_2", R"(\alpha_2)"},
                                          mass_parameter("m_break", R"(m_\mathrm{break})")});
  declares.add(declare_peaks(peaks));
  declares.add(declare_shares("lambda", R"(\lambda)", 3));
  return {
      .declares = declares,
      .knots =
          [=](const Parameters& p) {
            const Tensor inner = at::cat({p["m_break"], knots_of_peaks(p, peaks)}, -1);
            return at::cat({mass_range_knots(p), inner.minimum(p["mmax"]).maximum(p["mmin"])}, -1);
          },
      .density =
          [=](const Parameters& p, const Axis& mass) {
            const Tensor weights = shares(p, "lambda", 3);
            const Tensor gaussians =
                cut_gaussian(mass, of_peaks(p, "mu_g_", peaks), of_peaks(p, "sigma_g_", peaks),
                             p["mmin"], p["mmax"]);
            const Tensor broken = broken_power_law(mass, -p["alpha_1"], -p["alpha_2"], p["m_break"],
                                                   p["mmin"], p["mmax"]);
            const Tensor mixture = weights[0] * broken + (weights.slice(0, 1) * gaussians).sum(0);
            return tapered(mass, mixture, p["mmin"], p["delta_m"]);
          }};
}

}  // namespace ligeia
