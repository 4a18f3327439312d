#include "bright_sirens.hpp"

#include <ATen/ATen.h>

#include <cmath>
#include <numbers>

namespace ligeia {
namespace {

constexpr std::int64_t kBins = 512;
constexpr std::int64_t kNearbyIntervals = 128;

}  // namespace

Counterpart resolved_counterpart(const Event& event) {
  Counterpart counterpart =
      event.counterpart.value();  // NOLINT(bugprone-unchecked-optional-access)
  counterpart.sigma = std::max(counterpart.sigma, event.samples.bandwidth() * counterpart.redshift);
  return counterpart;
}

Tensor log_counterpart_density(const Tensor& log1p_z, const Counterpart& counterpart) {
  const Tensor score = (log1p_z.exp() - (1 + counterpart.redshift)) * (1 / counterpart.sigma);
  return -0.5 * score * score - std::log(counterpart.sigma * std::sqrt(2 * std::numbers::pi));
}

NearbySirens::NearbySirens(const std::vector<Event>& events)
    : counts_(at::empty({std::ssize(events)}, at::kDouble)) {
  for (const Event& event : events) {
    const Tensor distance = at::tensor(event.samples.distance, at::kDouble);
    const Tensor weights = distance.square() / at::tensor(event.samples.prior, at::kDouble);
    counts_[std::ssize(sirens_)] = distance.numel();

    const Tensor low = distance.min().log();
    const Tensor step = (distance.max().log() - low + 1e-6) / (kBins - 1);
    const Tensor position = (distance.log() - low) / step;
    const Tensor bin = position.to(at::kLong);
    const auto binned = [&](const Tensor& values) {
      const Tensor upper = values * position.frac();
      return at::bincount(bin, values - upper, kBins) + at::bincount(bin + 1, upper, kBins);
    };
    const Tensor nodes = (low + step * at::arange(kBins, at::kDouble)).exp();
    sirens_.push_back({resolved_counterpart(event),
                       {distance, weights, weights.square()},
                       {nodes, binned(weights), binned(weights.square())}});
  }
}

WeightSums NearbySirens::sums(const Model& model, const Parameters& parameters, bool direct) const {
  std::vector<Tensor> log_sums;
  std::vector<Tensor> concentrations;
  for (const Siren& siren : sirens_) {
    const auto& [distance, weights, squares] = direct ? siren.samples : siren.binned;
    const Tensor log_density = log_counterpart_density(
        model.distance_factor(parameters, distance, direct ? kExactIntervals : kNearbyIntervals)
            .log1p_z,
        siren.counterpart);
    const Tensor top = (log_density.detach() + weights.log()).amax(-1, true);
    // The cap acts only on empty bins.
    const Tensor density = (log_density - top).clamp_max(300).exp();
    const Tensor sum = (density * weights).sum(-1, true);
    log_sums.push_back(sum.log() + top);
    concentrations.push_back((density.square() * squares).sum(-1, true) / sum.square());
  }
  return {at::cat(log_sums, -1), at::cat(concentrations, -1)};
}

}  // namespace ligeia
