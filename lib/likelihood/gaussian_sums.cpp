#include "gaussian_sums.hpp"

#include <cmath>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "likelihood/gaussian_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace ligeia::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kBlock = 16;
/// A Gaussian covers the blocks that reach within this many widths.
constexpr double kReach = 5;

void sum_all(const NodeDensity& density, std::span<const double> centres, double width,
             std::span<GaussianSums> sums, std::span<const float> seeds, float* totals) {
  const hn::CappedTag<float, kBlock> tag;
  const std::span<const float> nodes = density.redshifts;
  const auto scale = hn::Set(tag, static_cast<float>(1 / width));
  std::size_t first = 0;
  for (std::size_t c = 0; c < centres.size(); ++c) {
    const double low = centres[c] - kReach * width;
    while (first > 0 && nodes[first - 1] > low) first -= kBlock;
    while (first < nodes.size() && nodes[first + kBlock - 1] <= low) first += kBlock;
    std::size_t end = first;
    while (end < nodes.size() && nodes[end] < centres[c] + kReach * width) end += kBlock;

    const auto centre = hn::Set(tag, static_cast<float>(centres[c]));
    const auto seed = hn::Set(tag, seeds.empty() ? 0 : seeds[c]);
    auto plain = hn::Zero(tag);
    auto by_score = plain;
    auto by_square = plain;
    for (std::size_t i = first; i < end; i += hn::Lanes(tag)) {
      const auto score = hn::Mul(hn::Sub(hn::LoadU(tag, &nodes[i]), centre), scale);
      const auto square = hn::Mul(score, score);
      const auto term =
          hn::Mul(hn::Mul(hn::LoadU(tag, density.rate + i), hn::LoadU(tag, density.hosts + i)),
                  hn::Exp(tag, hn::Mul(square, hn::Set(tag, -0.5F))));
      plain = hn::Add(plain, term);
      by_score = hn::MulAdd(term, score, by_score);
      by_square = hn::MulAdd(term, square, by_square);
      if (!seeds.empty())
        hn::StoreU(hn::MulAdd(term, seed, hn::LoadU(tag, totals + i)), tag, totals + i);
    }
    sums[c] = {hn::ReduceSum(tag, plain), hn::ReduceSum(tag, by_score),
               hn::ReduceSum(tag, by_square)};
  }
}

}  // namespace
}  // namespace ligeia::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ligeia {

HWY_EXPORT(sum_all);

void sum_gaussians(const NodeDensity& density, std::span<const double> centres, double width,
                   std::span<GaussianSums> sums, std::span<const float> seeds, float* totals) {
  HWY_DYNAMIC_DISPATCH(sum_all)(density, centres, width, sums, seeds, totals);
}

}  // namespace ligeia
#endif
