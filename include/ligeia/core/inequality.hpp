#pragma once

#include <map>
#include <string>

namespace ligeia {

/// A linear inequality between named parameters: sum(coefficient * parameter) + constant <= 0.
struct Inequality {
  std::string text;
  std::map<std::string, double> coefficients;
  double constant = 0;

  /// Reads text such as "mu_g_low < mu_g_high" or "w0 + 2 * wa <= -1". Throws InputError.
  static Inequality parse(const std::string& text);
};

}  // namespace ligeia
