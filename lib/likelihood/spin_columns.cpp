#include "spin_columns.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ligeia {
namespace {

/// ln |x|. Wherever x vanishes, so does the factor that this is multiplied by.
double log_size(double x) { return std::log(std::max(std::abs(x), 1e-300)); }

/// The dilogarithm's real part.
double dilogarithm(double x) {  // NOLINT(misc-no-recursion)
  constexpr double kAtOne = std::numbers::pi * std::numbers::pi / 6;
  if (std::abs(x) > 1) {
    return (x > 0 ? 2 : -1) * kAtOne - log_size(x) * log_size(x) / 2 - dilogarithm(1 / x);
  }
  if (x > 0.5) return kAtOne - std::log(x) * log_size(1 - x) - dilogarithm(1 - x);
  // The series in -ln(1 - x), whose coefficients are Bernoulli numbers over factorials.
  constexpr std::array kCoefficients{7.0 / 6 / 1307674368000,
                                     -691.0 / 2730 / 6227020800,
                                     5.0 / 66 / 39916800,
                                     -1.0 / 30 / 362880,
                                     1.0 / 42 / 5040,
                                     -1.0 / 30 / 120,
                                     1.0 / 6 / 6,
                                     1.0};
  const double w = -std::log1p(-x);
  double series = 0;
  for (const double coefficient : kCoefficients) series = series * w * w + coefficient;
  return w * series - w * w / 4;
}

}  // namespace

double chi_eff_prior(double chi_eff, double q, double spin_max) {
  // An aligned spin s has the density -ln |s| / 2, in units of spin_max. The two bodies' are
  // convolved over the lighter one's, t.
  const double total = (1 + q) * std::abs(chi_eff) / spin_max;
  const double b = std::max(total / q, 1e-12);
  const auto integral = [&](double t) {
    const double log_t = log_size(t);
    return std::log(q) * t * (log_t - 1) + (t - b) * (log_t - 1) * log_size(t - b) +
           t * (2 - log_t) + b * (std::log(b) * log_t - dilogarithm(t / b));
  };
  const double low = std::clamp((total - 1) / q, -1.0, 1.0);
  // Within 1e-3 of the greatest chi_eff, rounding would leave no digit.
  return std::max((1 + q) * (integral(1) - integral(low)) / (4 * spin_max), 1e-10);
}

SpinColumns spin_columns(const MergerSamples& samples, std::size_t row, bool with_chi_eff) {
  const double q = samples.mass_2[row] / samples.mass_1[row];
  const double chi_eff = (samples.a_1[row] * samples.cos_tilt_1[row] +
                          q * samples.a_2[row] * samples.cos_tilt_2[row]) /
                         (1 + q);
  SpinColumns columns{samples.a_1[row], samples.a_2[row], (1 + samples.cos_tilt_1[row]) / 2,
                      (1 + samples.cos_tilt_2[row]) / 2, (1 + chi_eff) / 2};
  if (with_chi_eff) {
    columns.back() =
        -std::log(2 * chi_eff_prior(chi_eff, q, samples.spin_max) * spin_range_factor(samples));
  }
  return columns;
}

}  // namespace ligeia
