#include "ligeia/models/shapes.hpp"
#include "mass_range.hpp"
#include "numbered.hpp"

namespace ligeia {

MassSpectrum single_power_law() {
  return {.declares = with_mass_range({{"alpha", R"(\alpha)"}}),
          .knots = mass_range_knots,
          .density = [](const Parameters& p, const Axis& mass) {
            return tapered_power_law(mass, -p["alpha"], p["mmin"], p["mmax"], p["delta_m"]);
          }};
}

MassSpectrum single_peak() {
  return {
      .declares = {.parameters = {mass_parameter("mu_g", R"(\mu_g)"),
                                  mass_parameter("sigma_g", R"(\sigma_g)"),
                                  mass_parameter("mmin", R"(m_\mathrm{min})")}},
      .knots =
          [](const Parameters& p) {
            return at::cat({p["mmin"], peak_knots(p["mu_g"], p["sigma_g"], p["mmin"])}, -1);
          },
      .density = [](const Parameters& p,
                    const Axis& mass) { return peak(mass, p["mu_g"], p["sigma_g"], p["mmin"]); }};
}

MassSpectrum mixture(const std::vector<MassSpectrum>& parts) {
  const int count = static_cast<int>(parts.size());
  Declaration declares = declare_shares("lambda", R"(\lambda)", count);
  for (int k = 0; k < count; ++k) declares.add(parts[k].declares.numbered(k + 1));
  return {.declares = declares,
          .knots =
              [=](const Parameters& p) {
                std::vector<Tensor> knots(count);
                for (int k = 0; k < count; ++k) knots[k] = parts[k].knots(p.numbered(k + 1));
                return at::cat(knots, -1);
              },
          .density =
              [=](const Parameters& p, const Axis& mass) {
                const std::vector<Tensor> weights = shares(p, "lambda", count).unbind();
                Tensor total = p.constant(0);
                for (int k = 0; k < count; ++k) {
                  total = total + weights[k] * parts[k].density(p.numbered(k + 1), mass);
                }
                return total;
              }};
}

}  // namespace ligeia
