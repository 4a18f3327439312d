#include <ATen/ATen.h>

#include "ligeia/models/components.hpp"
#include "ligeia/models/shapes.hpp"

namespace ligeia {

Rate power_law_rate() {
  return {{.parameters = {{"gamma", R"(\gamma)"}}},
          [](const Parameters& p, const Tensor& u) { return p["gamma"] * u; }};
}

Rate madau_dickinson() {
  return {
      {.parameters = {{"gamma", R"(\gamma)"}, {"kappa", R"(\kappa)"}, {"zp", "z_p", kNonNegative}}},
      [](const Parameters& p, const Tensor& u) {
        const Tensor turn = p["gamma"] + p["kappa"];
        const Tensor today = -turn * p["zp"].log1p();
        return p["gamma"] * u + log1p_exp(today) - log1p_exp(today + turn * u);
      },
      std::pair("gamma", "kappa")};
}

}  // namespace ligeia
