#include <ATen/ATen.h>

#include "ligeia/models/components.hpp"
#include "ligeia/models/shapes.hpp"

namespace ligeia {
namespace {

const ParameterInfo kAligned{"xi_spin", R"(\zeta)", kFraction};
const ParameterInfo kTiltWidth{"sigma_tilt", R"(\sigma_t)", kNonNegative};
const ParameterInfo kMeanMagnitude{"mu_chi", R"(\mu_\chi)", kFraction};

/// A Gaussian in a variable on [-1, 1], on the axis that holds (1 + variable) / 2.
Tensor signed_gaussian(const Axis& axis, const Tensor& mean, const Tensor& sigma) {
  return gaussian(axis, (1 + mean) / 2, sigma / 2);
}

Tensor unit_knots(const Tensor& mean, const Tensor& sigma) {
  return peak_knots(mean, sigma, at::zeros_like(mean)).clamp_max(1);
}

Tensor signed_knots(const Tensor& mean, const Tensor& sigma) {
  return unit_knots((1 + mean) / 2, sigma / 2);
}

/// Both tilts are drawn from the Gaussian, or else both are isotropic.
std::vector<SpinFactors> with_tilts(const Parameters& p, const Axis& axis, const Tensor& magnitude,
                                    const Tensor& mean_tilt) {
  const Tensor tilt = signed_gaussian(axis, mean_tilt, p["sigma_tilt"]);
  return {{.magnitude = magnitude, .tilt_1 = p["xi_spin"] * tilt, .tilt_2 = tilt},
          {.magnitude = magnitude, .tilt_1 = (1 - p["xi_spin"]) * at::ones_like(axis.value())}};
}

/// The Beta distribution's two shapes, [2, ..., B, 1].
Tensor beta_shapes(const Parameters& p) {
  const Tensor& mean = p["mu_chi"];
  const Tensor total = mean * (1 - mean) / (p["variance_chi"] + 1e-12) - 1;
  return at::stack({mean * total, (1 - mean) * total});
}

}  // namespace

Spin no_spin() { return {}; }

Spin default_spin() {
  return {.declares = {.parameters = {kMeanMagnitude,
                                      {"variance_chi", R"(\sigma_\chi^2)", kNonNegative},
                                      kAligned,
                                      kTiltWidth}},
          .knots =
              [](const Parameters& p) {
                return at::cat({unit_knots(p["mu_chi"], (p["variance_chi"] + 1e-12).sqrt()),
                                signed_knots(p.constant(1), p["sigma_tilt"])},
                               -1);
              },
          .factors =
              [](const Parameters& p, const Axis& axis) {
                const Tensor powers = (beta_shapes(p) - 1).clamp_min(0);
                const Tensor log_shape = powers[0] * axis.inner_value().log() +
                                         powers[1] * (1 - axis.inner_value()).log();
                return with_tilts(p, axis, axis.density(log_shape, at::ones_like(log_shape)),
                                  p.constant(1));
              },
          .margins = [](const Parameters& p) { return 1 - beta_shapes(p).squeeze(-1).t(); }};
}

Spin gwtc4_spin() {
  return {.declares = {.parameters = {kMeanMagnitude,
                                      {"sigma_chi", R"(\sigma_\chi)", kNonNegative},
                                      kAligned,
                                      {"mu_tilt", R"(\mu_t)", {-1, 1}},
                                      kTiltWidth}},
          .knots =
              [](const Parameters& p) {
                return at::cat({unit_knots(p["mu_chi"], p["sigma_chi"]),
                                signed_knots(p["mu_tilt"], p["sigma_tilt"])},
                               -1);
              },
          .factors =
              [](const Parameters& p, const Axis& axis) {
                return with_tilts(p, axis, gaussian(axis, p["mu_chi"], p["sigma_chi"]),
                                  p["mu_tilt"]);
              }};
}

Spin gaussian_chi_eff() {
  return {.declares = {.parameters = {{"mu_chi_eff", R"(\mu_\mathrm{eff})", {-1, 1}},
                                      {"sigma_chi_eff", R"(\sigma_\mathrm{eff})", kNonNegative}}},
          .knots =
              [](const Parameters& p) { return signed_knots(p["mu_chi_eff"], p["sigma_chi_eff"]); },
          .factors =
              [](const Parameters& p, const Axis& axis) {
                return std::vector<SpinFactors>{
                    {.chi_eff = signed_gaussian(axis, p["mu_chi_eff"], p["sigma_chi_eff"])}};
              },
          .of_chi_eff = true};
}

}  // namespace ligeia
