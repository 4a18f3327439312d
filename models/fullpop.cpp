#include "ligeia/models/shapes.hpp"
#include "mass_range.hpp"

namespace ligeia {
namespace {

Declaration declare(const std::vector<std::string>& peaks) {
  Declaration declares =
      with_mass_range({{"alpha_1", R"(\alpha_1)"},
                       {"alpha_2", R"(\alpha_2)"},
                       mass_parameter("delta_mmax", R"(\delta_{m,\mathrm{max}})"),
                       mass_parameter("dip_low", R"(m_{d,\mathrm{low}})"),
                       mass_parameter("dip_high", R"(m_{d,\mathrm{high}})"),
                       mass_parameter("delta_dip_low", R"(\delta_{d,\mathrm{low}})"),
                       mass_parameter("delta_dip_high", R"(\delta_{d,\mathrm{high}})"),
                       {"dip_depth", "A", kFraction},
                       {"lambda_g", R"(\lambda_g)", kFraction}});
  declares.add(declare_peaks(peaks));
  for (const std::string& peak : std::span(peaks).first(peaks.size() - 1)) {
    declares.parameters.push_back(
        {"lambda_g_" + peak, R"(\lambda_{g,\mathrm{)" + peak + "}}", kFraction});
  }
  return declares;
}

/// The middle of the dip between neutron stars and black holes.
Tensor dip_centre(const Parameters& p) {
  return (p["dip_low"] + p["delta_dip_low"] + p["dip_high"] - p["delta_dip_high"]) / 2;
}

Tensor top(const Parameters& p, const std::vector<std::string>& peaks) {
  const Tensor ends = of_peaks(p, "mu_g_", peaks) + kPeakReach * of_peaks(p, "sigma_g_", peaks);
  return at::maximum(p["mmax"], ends.amax(0));
}

/// Each peak but the last takes a share of what the lower ones leave.
Tensor peak_shares(const Parameters& p, const std::vector<std::string>& peaks) {
  std::vector<Tensor> shares{p["lambda_g"]};
  for (const std::string& peak : std::span(peaks).first(peaks.size() - 1)) {
    const Tensor left = shares.back();
    shares.back() = left * p["lambda_g_" + peak];
    shares.push_back(left - shares.back());
  }
  return at::stack(at::broadcast_tensors(shares));
}

}  // namespace

MassSpectrum fullpop4(int peak_count) {
  std::vector<std::string> peaks{"low", "high"};
  if (peak_count == 3) peaks.insert(peaks.begin() + 1, "mid");
  return {.declares = declare(peaks),
          .knots =
              [=](const Parameters& p) {
                const Tensor end = top(p, peaks);
                const Tensor inner =
                    at::cat({dip_centre(p), p["dip_low"], p["dip_low"] + p["delta_dip_low"],
                             p["dip_high"] - p["delta_dip_high"], p["dip_high"],
                             knots_of_peaks(p, peaks), end - p["delta_mmax"], end},
                            -1);
                return at::cat({mass_range_knots(p), inner.maximum(p["mmin"])}, -1);
              },
          .density =
              [=](const Parameters& p, const Axis& mass) {
                const Tensor gaussians = peak(mass, of_peaks(p, "mu_g_", peaks),
                                              of_peaks(p, "sigma_g_", peaks), p["mmin"]);
                const Tensor broken = broken_power_law(mass, -p["alpha_1"], -p["alpha_2"],
                                                       dip_centre(p), p["mmin"], p["mmax"]);
                const Tensor mixture =
                    (1 - p["lambda_g"]) * broken + (peak_shares(p, peaks) * gaussians).sum(0);
                const Tensor dip = mass.log_taper(p["dip_low"], p["delta_dip_low"]) +
                                   mass.log_falling_taper(p["dip_high"], p["delta_dip_high"]);
                const Tensor ends = mass.log_taper(p["mmin"], p["delta_m"]) +
                                    mass.log_falling_taper(top(p, peaks), p["delta_mmax"]);
                return mass.normalise(mixture * ends.exp() * (1 - p["dip_depth"] * dip.exp()));
              },
          .pairing_break = dip_centre};
}

}  // namespace ligeia
