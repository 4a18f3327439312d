#include <cmath>
#include <numbers>

#include "ligeia/models/shapes.hpp"
#include "mass_range.hpp"
#include "numbered.hpp"

namespace ligeia {
namespace {

constexpr double kLowest = 3;
constexpr double kHighest = 100;
constexpr double kJitter = 1e-4;

/// F = k(x, X) L^-T u at `position`, which counts node spacings from the first node. `rate` is the
/// kernel's r for one spacing, [..., B, 1].
Tensor process(const Tensor& rate, const Tensor& latent, const Tensor& position) {
  const std::int64_t nodes = latent.size(-1);
  const Tensor index = at::arange(nodes, rate.options());
  const Tensor apart = rate.unsqueeze(-1) * (index.unsqueeze(1) - index).abs();
  const Tensor kernel = (1 + apart) * (-apart).exp() + kJitter * at::eye(nodes, rate.options());
  const Tensor factor = std::get<0>(at::linalg_cholesky_ex(kernel));
  const Tensor weights = at::linalg_solve_triangular(factor, latent.unsqueeze(-2), /*upper=*/false,
                                                     /*left=*/false);

  // Within a cell, all nodes on one side add up to (a + b t) exp(-t), so a mass needs four numbers
  // and not one for each node. Cell c lies between nodes c - 1 and c.
  const Tensor lag = at::arange(nodes + 1, rate.options()).unsqueeze(1) - 1 - index;
  std::vector<Tensor> sums;
  for (const Tensor& steps : {lag, -1 - lag}) {
    const Tensor r = rate.unsqueeze(-1) * steps.clamp_min(0);
    const Tensor terms = weights * (steps >= 0).to(at::kDouble) * (-r).exp();
    sums.insert(sums.end(), {(terms * (1 + r)).sum(-1), terms.sum(-1)});
  }
  const std::vector<Tensor> c = in_cells(at::stack(sums), position + 1);
  const Tensor from_left = rate * c[4].clamp_min(0);
  const Tensor from_right = rate * (1 - c[4]).clamp_min(0);
  return (c[0] + c[1] * from_left) * (-from_left).exp() +
         (c[2] + c[3] * from_right) * (-from_right).exp();
}

}  // namespace

MassSpectrum gaussian_process(int nodes) {
  Declaration declares =
      with_mass_range({{"alpha", R"(\alpha)"},
                       mass_parameter("delta_mmax", R"(\delta_{m,\mathrm{max}})"),
                       {"gp_amplitude", "a", kNonNegative},
                       {"gp_length", R"(\ell)", {.low = 1e-3}}});
  declare_latent(declares, "u", nodes);
  const double step = std::log(kHighest / kLowest) / (nodes - 1);
  return {.declares = declares,
          .knots =
              [](const Parameters& p) {
                const Tensor fall = at::maximum(p["mmax"] - p["delta_mmax"], p["mmin"]);
                return with_even_knots(p, at::cat({mass_range_knots(p), fall}, -1));
              },
          .density =
              [=](const Parameters& p, const Axis& mass) {
                const Tensor wiggles = process(std::numbers::sqrt3 * step / p["gp_length"],
                                               side_by_side(p, "u", nodes),
                                               (mass.log_value() - std::log(kLowest)) * (1 / step));
                return mass.density(p["gp_amplitude"] * wiggles - p["alpha"] * mass.log_value() +
                                        mass.log_taper(p["mmin"], p["delta_m"]) +
                                        mass.log_falling_taper(p["mmax"], p["delta_mmax"]),
                                    at::ones_like(mass.value()));
              }};
}

}  // namespace ligeia
