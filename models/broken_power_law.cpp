#include "ligeia/models/shapes.hpp"
#include "mass_range.hpp"

namespace ligeia {
namespace {

Tensor knee(const Parameters& p) { return p["mmin"] + p["b"] * (p["mmax"] - p["mmin"]); }

}  // namespace

MassSpectrum broken_power_law() {
  return {.declares = with_mass_range(
              {{"alpha_1", R"(\alpha_1)"}, {"alpha_2", R"(\alpha_2)"}, {"b", "b", kFraction}}),
          .knots = [](const Parameters& p) { return at::cat({mass_range_knots(p), knee(p)}, -1); },
          .density =
              [](const Parameters& p, const Axis& mass) {
                const Tensor broken = broken_power_law(mass, -p["alpha_1"], -p["alpha_2"], knee(p),
                                                       p["mmin"], p["mmax"]);
                return tapered(mass, broken, p["mmin"], p["delta_m"]);
              }};
}

}  // namespace ligeia
