#include <Eigen/LU>
#include <cmath>

#include "ligeia/models/shapes.hpp"
#include "mass_range.hpp"
#include "numbered.hpp"

namespace ligeia {
namespace {

constexpr double kFirstNode = 2;
constexpr double kLastNode = 100;

/// Takes the inner values of a natural cubic spline that is zero at both ends to each cell's
/// coefficients of 1, t, t^2 and t^3: [4, cells, inner values].
Tensor coefficient_map(int knots) {
  using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Matrix values = Matrix::Identity(knots, knots).middleCols(1, knots - 2);
  Matrix left = Matrix::Identity(knots, knots);
  Matrix right = Matrix::Zero(knots, knots - 2);
  for (int k = 1; k + 1 < knots; ++k) {
    left.row(k).segment<3>(k - 1) << 1, 4, 1;
    right.row(k) = 6 * (values.row(k - 1) - 2 * values.row(k) + values.row(k + 1));
  }
  const Matrix bends = left.partialPivLu().solve(right);
  const int cells = knots - 1;
  Matrix all(4 * cells, knots - 2);
  all << values.topRows(cells),
      values.bottomRows(cells) - values.topRows(cells) -
          (2 * bends.topRows(cells) + bends.bottomRows(cells)) / 6,
      bends.topRows(cells) / 2, (bends.bottomRows(cells) - bends.topRows(cells)) / 6;
  return at::tensor(at::ArrayRef(all.data(), all.size()), at::kDouble).view({4, cells, knots - 2});
}

}  // namespace

MassSpectrum spline_power_law(int knots) {
  Declaration declares = with_mass_range({{"alpha", R"(\alpha)"}});
  declare_latent(declares, "f", knots - 2);
  const double origin = std::log(kFirstNode);  // NOLINT(modernize-use-std-numbers)
  const double step = (std::log(kLastNode) - origin) / (knots - 1);
  return {.declares = declares,
          .knots = [](const Parameters& p) { return with_even_knots(p, mass_range_knots(p)); },
          .density =
              [=, map = coefficient_map(knots)](const Parameters& p, const Axis& mass) {
                const Tensor values = side_by_side(p, "f", knots - 2).unsqueeze(-2).unsqueeze(-2);
                const Tensor position = (mass.log_value() - origin) * (1 / step);
                const std::vector<Tensor> c =
                    in_cells((map * values).sum(-1).movedim(-2, 0), position.clamp(0, knots - 1));
                const Tensor spline = c[0] + c[4] * (c[1] + c[4] * (c[2] + c[4] * c[3]));
                return mass.density(spline - p["alpha"] * mass.log_value() +
                                        mass.log_taper(p["mmin"], p["delta_m"]),
                                    mass.below(p["mmax"]));
              }};
}

}  // namespace ligeia
