#include <ATen/ATen.h>

#include "ligeia/models/components.hpp"

namespace ligeia {
namespace {

Declaration flat_universe() {
  return {.parameters = {{"H0", "H_0", kNonNegative, "km/s/Mpc"},
                         {"Om0", R"(\Omega_{m,0})", kFraction}}};
}

/// E^2, given the dark energy's density over today's.
Tensor matter_and(const Parameters& p, const Tensor& u, const Tensor& dark_energy) {
  return p["Om0"] * (3 * u).exp() + (1 - p["Om0"]) * dark_energy;
}

}  // namespace

Cosmology flat_lcdm() {
  return {flat_universe(),
          [](const Parameters& p, const Tensor& u) { return matter_and(p, u, p.constant(1)); }};
}

Cosmology flat_wcdm() {
  Declaration declares = flat_universe();
  declares.parameters.push_back({"w0", "w_0"});
  return {declares, [](const Parameters& p, const Tensor& u) {
            return matter_and(p, u, (3 * (1 + p["w0"]) * u).exp());
          }};
}

Cosmology flat_w0wacdm() {
  Declaration declares = flat_wcdm().declares;
  declares.parameters.push_back({"wa", "w_a"});
  declares.prior_constraints = {"w0 + wa < 0"};
  return {declares, [](const Parameters& p, const Tensor& u) {
            const Tensor exponent = (1 + p["w0"] + p["wa"]) * u + p["wa"] * ((-u).exp() - 1);
            return matter_and(p, u, (3 * exponent).exp());
          }};
}

}  // namespace ligeia
