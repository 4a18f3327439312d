#include "kernel_density.hpp"

#include <ATen/ATen.h>

#include <cmath>
#include <limits>
#include <map>

#include "host_integrals.hpp"
#include "ligeia/models/distances.hpp"

namespace ligeia {
namespace {

using Indices = std::vector<std::int64_t>;

/// A bin's width, over the spread of its event's ln D.
constexpr double kBinWidth = 0.125;
constexpr double kLeastEffectiveSamples = 2;
/// A patch that weighs less counts as empty. Its square must not underflow.
constexpr double kLeastTotal = 1e-140;
constexpr std::int64_t kIntervals = 128;

Tensor as_row(const Indices& indices) { return at::tensor(indices, at::kLong).unsqueeze(0); }
Tensor as_row(const std::vector<double>& values) {
  return at::tensor(values, at::kDouble).unsqueeze(0);
}

Tensor pick(const Tensor& values, const Tensor& indices) {
  return values.gather(1, indices.expand({values.size(0), -1}));
}

Tensor add_up(const Tensor& values, const Tensor& owners, std::int64_t count) {
  return at::zeros({values.size(0), count}, values.options())
      .scatter_add(1, owners.expand_as(values), values);
}

/// By their centres' ln D over `width` or, if that is zero, one for each sample by its number.
std::map<std::int64_t, std::vector<std::size_t>> bins_of(const SkyPatch& patch,
                                                         const std::vector<double>& distance,
                                                         double width) {
  std::map<std::int64_t, std::vector<std::size_t>> bins;
  for (const std::size_t i : patch.samples)
    bins[width > 0 ? std::llround(std::log(distance[i]) / width) : std::llround(i)].push_back(i);
  return bins;
}

}  // namespace

PixelatedKde::PixelatedKde(const Catalog& catalog, std::optional<int> refinement)
    : binned_(refinement.has_value()), patches_(std::make_shared<std::vector<Patch>>()) {
  Indices others;
  Indices centre_of;
  Indices patch_of;
  Indices sample_of;
  Indices event_of;
  std::vector<double> distances;
  std::vector<double> shares;
  std::vector<double> counts;
  std::vector<double> bin_variances;
  std::vector<double> event_counts;
  std::size_t first_sample = 0;
  for (std::size_t e = 0; e < catalog.events.size();
       first_sample += catalog.events[e++].samples.size()) {
    const Event& event = catalog.events[e];
    if (event.patches.empty()) {
      others.push_back(static_cast<std::int64_t>(e));
      continue;
    }
    const std::vector<double>& distance = event.samples.distance;
    const double width =
        refinement
            ? std::ldexp(kBinWidth, -*refinement) * event.samples.log_distance_spread() + 1e-6
            : 0;
    std::map<std::int64_t, std::int64_t> centres;
    for (const SkyPatch& patch : event.patches) {
      const std::size_t first_bin = patch_of.size();
      for (auto& [key, members] : bins_of(patch, distance, width)) {
        const auto [centre, fresh] = centres.try_emplace(key, distances.size());
        if (fresh)
          distances.push_back(binned_ ? std::exp(static_cast<double>(key) * width) : distance[key]);
        centre_of.push_back(centre->second);
        patch_of.push_back(std::ssize(*patches_));
        sample_of.push_back(static_cast<std::int64_t>(first_sample + members[0]));
        if (binned_) members_.push_back(std::move(members));
      }
      patches_->push_back({event.samples.hosts,
                           static_cast<std::size_t>(&patch - event.patches.data()), first_bin,
                           patch_of.size()});
      event_of.push_back(std::ssize(events_));
      counts.push_back(static_cast<double>(patch.samples.size()));
      shares.push_back(patch.probability * static_cast<double>(distance.size()) / counts.back());
      bin_variances.push_back(width * width / 12);
    }
    events_.push_back(e);
    event_counts.push_back(static_cast<double>(distance.size()));
  }
  others.push_back(std::ssize(catalog.events));
  others_ = as_row(others);
  others.insert(others.begin(), events_.begin(), events_.end());
  order_ = as_row(others).argsort();
  distance_ = as_row(distances)[0];
  centre_of_ = as_row(centre_of);
  patch_of_ = as_row(patch_of);
  sample_of_ = as_row(sample_of);
  event_of_ = as_row(event_of);
  share_ = as_row(shares);
  count_ = as_row(counts);
  bin_variance_ = as_row(bin_variances);
  event_counts_ = as_row(event_counts);
}

Catalog PixelatedKde::bins_as_events(const Catalog& catalog) const {
  Catalog bins{.injections = catalog.injections};
  auto patch = patches_->begin();
  for (const std::size_t e : events_) {
    const Event& event = catalog.events[e];
    const std::size_t first = patch->first_bin;
    patch += std::ssize(event.patches);
    for (std::size_t bin = first; bin < std::prev(patch)->end_bin; ++bin)
      bins.events.push_back({.samples = event.samples.subset(members_[bin])});
  }
  for (const Event& event : catalog.events) {
    if (event.patches.empty()) bins.events.push_back(event);
  }
  return bins;
}

WeightSums PixelatedKde::operator()(const Model& model, const Parameters& parameters,
                                    const WeightSums& bins) const {
  const std::int64_t count = patch_of_.size(1);
  const Tensor totals = bins.log_sum.slice(1, 0, count).exp();
  return combine(model, parameters, totals, totals.square() * bins.concentration.slice(1, 0, count),
                 {bins.log_sum.slice(1, count), bins.concentration.slice(1, count)});
}

WeightSums PixelatedKde::from_samples(const Model& model, const Parameters& parameters,
                                      const std::vector<Tensor>& weights,
                                      const WeightSums& sums) const {
  const Tensor totals = pick(at::cat(weights, 1), sample_of_);
  return combine(model, parameters, totals, totals.square(),
                 {pick(sums.log_sum, others_), pick(sums.concentration, others_)});
}

WeightSums PixelatedKde::combine(const Model& model, const Parameters& parameters,
                                 const Tensor& totals, const Tensor& squares,
                                 const WeightSums& others) const {
  const auto per_patch = [&](const Tensor& values) {
    return add_up(values, patch_of_, count_.size(1));
  };
  const auto per_event = [&](const Tensor& values) {
    return add_up(values, event_of_, std::ssize(events_));
  };
  // Redshifts are the survey's from here on, and the weights lose their uniform hosts.
  const Tensor shift = model.survey_shift(parameters);
  const DistanceFactor centres =
      model.distance_factor(parameters, distance_, binned_ ? kIntervals : kExactIntervals);
  const Tensor redshift = pick((centres.log1p_z + shift).exp() - 1, centre_of_);
  const Tensor to_plain = pick((centres.log_jacobian - centres.log_density).exp(), centre_of_);
  const Tensor weight = totals * to_plain;
  const Tensor square = squares * to_plain.square();

  const Tensor total = per_patch(weight) + kLeastTotal;
  const Tensor mean = per_patch(weight * redshift) / total;
  const Tensor variance = per_patch(weight * (redshift - pick(mean, patch_of_)).square()) / total;
  const Tensor concentration = per_patch(square) / total.square();
  const Tensor kept = (concentration <= 1 / kLeastEffectiveSamples).to(at::kDouble);
  // Scott's rule, less what binning has already blurred; but never finer than the nodes.
  const HostRatios grid = kernel_density_grid();
  const Tensor scott = variance * (0.4 * concentration.clamp_min(1e-12).log()).exp();
  const Tensor bandwidth = at::maximum(scott - bin_variance_ * (mean / (1 + mean / 4)).square(),
                                       (0.6 * grid.step * mean).square() + 1e-12)
                               .sqrt();

  const Tensor nodes =
      (grid.origin + grid.step * at::arange(static_cast<double>(grid.nodes), at::kDouble))
          .exp()
          .unsqueeze(0);
  const Tensor u = (nodes - shift).clamp_min(0);
  const Tensor rate = (model.rate.log_rate(parameters, u) - u + shift).exp() *
                      volume_slopes(model.cosmology, parameters, u) * (nodes * grid.step);
  const Tensor hosts = integrate_hosts(patches_, redshift, bandwidth, rate);

  const Tensor terms = per_patch(weight * hosts) * (kept * share_);
  const Tensor sum = per_event(terms);
  const Tensor safe = sum + kLeastTotal;
  const Tensor scatter = per_patch(square * hosts.square()) * (kept * share_.square());
  const Tensor relative_variance = per_event(scatter - terms.square() / count_) / safe.square();
  const Tensor log_sum =
      at::where(sum < 1e10 * kLeastTotal, -std::numeric_limits<double>::infinity(), safe.log());
  return {pick(at::cat({log_sum, others.log_sum}, 1), order_),
          pick(at::cat({relative_variance + 1 / event_counts_, others.concentration}, 1), order_)};
}

}  // namespace ligeia
