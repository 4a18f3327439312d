#pragma once

#include <ATen/ATen.h>

#include <boost/math/quadrature/gauss.hpp>
#include <vector>

namespace ligeia {

struct QuadratureRule {
  at::Tensor nodes;
  at::Tensor weights;
};

/// The 8-point Gauss-Legendre rule on each panel between `edges` [..., P + 1]: [..., P, 8].
inline QuadratureRule gauss_legendre(const at::Tensor& edges) {
  using Rule = boost::math::quadrature::gauss<double, 8>;
  const auto mirrored = [&](const auto& half, double sign) {
    const at::Tensor upper = at::tensor(at::ArrayRef<double>(half), edges.options());
    return at::cat({sign * upper.flip(0), upper});
  };
  const at::Tensor radius = edges.diff().unsqueeze(-1) / 2;
  return {
      .nodes = edges.slice(-1, 0, -1).unsqueeze(-1) + radius * (1 + mirrored(Rule::abscissa(), -1)),
      .weights = radius * mirrored(Rule::weights(), 1)};
}

/// How many of the ascending `edges` [B, K] lie below each of `at` [B, n], as int64 [B, n].
at::Tensor cells_of(const at::Tensor& edges, const at::Tensor& at);

/// The cubic through (x, y) with slopes dy/dx, all [B, K], at `at` [B, n]. x ascends, and `at` is
/// held within its range.
inline at::Tensor hermite(const at::Tensor& x, const at::Tensor& y, const at::Tensor& slope,
                          const at::Tensor& at) {
  const at::Tensor cell =
      cells_of(x.detach().slice(-1, 1, -1).contiguous(), at.detach().contiguous());
  const at::Tensor knots = at::stack({x, y, slope});
  const std::vector<at::Tensor> ends = at::cat({knots.slice(-1, 0, -1), knots.slice(-1, 1)})
                                           .gather(-1, cell.expand({6, -1, -1}))
                                           .unbind();
  const at::Tensor width = ends[3] - ends[0];
  const at::Tensor rise = ends[4] - ends[1];
  const at::Tensor t = ((at - ends[0]) / width).clamp(0, 1);
  const at::Tensor bend = (ends[2] * width - rise) * (1 - t) - (ends[5] * width - rise) * t;
  return ends[1] + t * (rise + (1 - t) * bend);
}

}  // namespace ligeia
