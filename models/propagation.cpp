#include <ATen/ATen.h>

#include "ligeia/models/components.hpp"

namespace ligeia {

Propagation general_relativity() {
  return {{}, [](const Parameters& p, const Tensor& /*u*/, const Tensor& /*expansion_squared*/) {
            return DistanceRatio{.value = p.constant(1), .log_slope = p.constant(0)};
          }};
}

Propagation xi0_propagation() {
  return {{.parameters = {{"Xi0", R"(\Xi_0)", kNonNegative}, {"n", "n", kNonNegative}}},
          [](const Parameters& p, const Tensor& u, const Tensor& /*expansion_squared*/) {
            const Tensor fading = (1 - p["Xi0"]) * (-p["n"] * u).exp();
            const Tensor ratio = p["Xi0"] + fading;
            return DistanceRatio{.value = ratio, .log_slope = -p["n"] * fading / ratio};
          }};
}

Propagation cm_propagation() {
  return {{.parameters = {{"cM", "c_M"}}},
          [](const Parameters& p, const Tensor& u, const Tensor& expansion_squared) {
            // Kept just above zero, where the closed form reads 0 / 0.
            const Tensor dark_energy = 1 - p["Om0"] * (1 - 1e-9);
            const Tensor log_ratio =
                (dark_energy * ((-3 * u).exp() - 1)).log1p() * (p["cM"] / (-6 * dark_energy));
            return DistanceRatio{.value = log_ratio.exp(),
                                 .log_slope = p["cM"] / 2 / expansion_squared};
          }};
}

}  // namespace ligeia
