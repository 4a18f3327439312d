#pragma once

#include <ATen/ATen.h>

#include <string>
#include <vector>

#include "ligeia/models/components.hpp"
#include "ligeia/models/shapes.hpp"

/// The parameters that several spectra share: mmin, mmax and delta_m, and those of named peaks.
namespace ligeia {

inline ParameterInfo mass_parameter(const std::string& name, const std::string& latex) {
  return {name, latex, kNonNegative, "Msun"};
}

/// Declares `parameters`, followed by the three.
inline Declaration with_mass_range(std::vector<ParameterInfo> parameters) {
  parameters.push_back(mass_parameter("mmin", R"(m_\mathrm{min})"));
  parameters.push_back(mass_parameter("mmax", R"(m_\mathrm{max})"));
  parameters.push_back(mass_parameter("delta_m", R"(\delta_m)"));
  return {.parameters = parameters, .requirements = {"mmin < mmax"}};
}

/// The knots of a range [low, high] with a taper of `width`: [..., B, 3].
inline Tensor range_knots(const Tensor& low, const Tensor& high, const Tensor& width) {
  return at::cat({low, at::minimum(low + width, high), high}, -1);
}

inline Tensor mass_range_knots(const Parameters& p) {
  return range_knots(p["mmin"], p["mmax"], p["delta_m"]);
}

/// `knots`, and more through the range, so that quadrature follows a flexible spectrum.
inline Tensor with_even_knots(const Parameters& p, const Tensor& knots) {
  const Tensor shares = at::linspace(0.125, 0.875, 7, knots.options());
  const Tensor low = p["mmin"].clamp_min(kLeastMass);
  return at::cat({knots, low * (shares * (p["mmax"] / low).clamp_min(1).log()).exp()}, -1);
}

/// mu_g_NAME and sigma_g_NAME.
inline Declaration declare_peaks(const std::vector<std::string>& names) {
  Declaration declares;
  for (const std::string& name : names) {
    const std::string label = R"(_{g,\mathrm{)" + name + "}}";
    declares.parameters.push_back(mass_parameter("mu_g_" + name, R"(\mu)" + label));
    declares.parameters.push_back(mass_parameter("sigma_g_" + name, R"(\sigma)" + label));
  }
  return declares;
}

/// Each peak's parameter that starts with `stem`, [peaks, ..., B, 1].
inline Tensor of_peaks(const Parameters& p, const std::string& stem,
                       std::vector<std::string> names) {
  for (std::string& name : names) name.insert(0, stem);
  return p.stack(names);
}

inline Tensor knots_of_peaks(const Parameters& p, const std::vector<std::string>& names) {
  return at::cat(
      peak_knots(of_peaks(p, "mu_g_", names), of_peaks(p, "sigma_g_", names), p["mmin"]).unbind(),
      -1);
}

}  // namespace ligeia
