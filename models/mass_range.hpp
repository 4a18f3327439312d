#pragma once

#include <ATen/ATen.h>

#include <string>
#include <vector>

#include "ligeia/models/components.hpp"

/// The parameters mmin, mmax and delta_m, which several components share.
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

}  // namespace ligeia
