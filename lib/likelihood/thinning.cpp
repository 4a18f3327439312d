#include "thinning.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <span>

#include "ligeia/core/parallel.hpp"
#include "ligeia/core/random.hpp"

namespace ligeia {
namespace {

using Point = Eigen::Array4f;

struct PlacedSample {
  Point point;
  std::uint32_t row = 0;
};

/// Coordinates in which weights vary about equally fast: by far the most with the source's ln m1.
/// The last, its ln m2, is too faint to be cut along, and only marks the outermost samples.
Point point_of(const MergerSamples& samples, std::size_t row) {
  const double distance = samples.distance[row];
  const double log_mass_1 = std::log(samples.mass_1[row]) - 0.62 * std::log1p(distance / 3000);
  const double log_ratio = std::log(samples.mass_2[row] / samples.mass_1[row]);
  return Eigen::Array4d(log_mass_1, 0.1 * log_ratio, 0.04 * std::log(distance),
                        0.01 * (log_mass_1 + log_ratio))
      .cast<float>();
}

struct Box {
  explicit Box(std::span<const PlacedSample> samples) : low(samples[0].point), high(low) {
    for (const PlacedSample& sample : samples) {
      low = low.min(sample.point);
      high = high.max(sample.point);
    }
  }
  Point low;
  Point high;
};

/// Cuts samples into the leaves of a k-d tree, and draws one from each.
class Thinner {
 public:
  Thinner(const MergerSamples& samples, std::size_t factor, const Random& random)
      : samples_(samples), factor_(factor), random_(random) {}

  /// Each has the prior one over its leaf's sum of 1 / prior.
  MergerSamples draw() {
    std::vector<PlacedSample> all(samples_.size());
    for (std::uint32_t row = 0; row < all.size(); ++row) all[row] = {point_of(samples_, row), row};
    const Box whole(all);
    for (std::vector<std::span<PlacedSample>> open{all}; !open.empty();) {
      const std::span<PlacedSample> node = open.back();
      open.pop_back();
      const Box box(node);
      // Leaves shrink towards the outermost samples, which alone keep an edge from excluding a
      // group.
      const bool outermost = (box.low == whole.low || box.high == whole.high).any();
      Eigen::Index axis = 0;
      const bool has_extent = (box.high - box.low).maxCoeff(&axis) > 0;
      if (node.size() <= factor_ && !(outermost && has_extent)) {
        draw_from(node);
        continue;
      }
      const std::size_t cut = node.size() > factor_
                                  ? (node.size() + factor_) / (2 * factor_) * factor_
                                  : node.size() / 2;
      std::ranges::nth_element(node, node.begin() + static_cast<std::ptrdiff_t>(cut), {},
                               [&](const PlacedSample& sample) { return sample.point[axis]; });
      open.insert(open.end(), {node.first(cut), node.subspan(cut)});
    }
    MergerSamples drawn = samples_.subset(rows_);
    drawn.prior = priors_;
    drawn.hosts = samples_.hosts;
    if (!samples_.host_rows.empty()) {
      for (const std::size_t row : rows_) drawn.host_rows.push_back(samples_.host_rows[row]);
    }
    return drawn;
  }

 private:
  void draw_from(std::span<const PlacedSample> leaf) {
    double total = 0;
    std::size_t chosen = leaf[0].row;
    for (const PlacedSample& sample : leaf) {
      const double weight = 1 / samples_.prior[sample.row];
      total += weight;
      if (random_.uniform() * total < weight) chosen = sample.row;
    }
    rows_.push_back(chosen);
    priors_.push_back(1 / total);
  }

  const MergerSamples& samples_;
  std::size_t factor_;
  Random random_;
  std::vector<std::size_t> rows_;
  std::vector<double> priors_;
};

void scale_priors(MergerSamples& samples, double factor) {
  for (double& prior : samples.prior) prior *= factor;
}

}  // namespace

Event thinned_event(const Event& event, int factor, std::size_t number) {
  if (event.counterpart || !event.patches.empty()) return event;
  MergerSamples drawn = Thinner(event.samples, factor, {0, number}).draw();
  scale_priors(drawn,
               static_cast<double>(event.samples.size()) / static_cast<double>(drawn.size()));
  return {event.name, std::move(drawn)};
}

Injections thinned_injections(const Injections& injections, int factor, int threads) {
  std::vector<MergerSamples> parts(injections.stored ? injections.stored->sizes.size() : 1);
  parallel_for(parts.size(), threads, [&](std::size_t i) {
    const auto thin = [&](const MergerSamples& all) { return Thinner(all, factor, {1, i}).draw(); };
    parts[i] = injections.stored ? thin(injections.stored->read(i)) : thin(injections.found);
    scale_priors(parts[i], factor);
  });
  Injections thinned{.generated = injections.generated / factor,
                     .analysis_years = injections.analysis_years};
  for (const MergerSamples& part : parts) thinned.found.append(part);
  // A part's cells are as wide as if it were all. Merging k of them across P parts adds about
  // k^2 / P to the squared error, which this holds to a third.
  thinned.merged = std::max(1, static_cast<int>(std::sqrt(parts.size() / 3)));
  if (thinned.merged > 1) thinned.found = Thinner(thinned.found, thinned.merged, {2}).draw();
  return thinned;
}

std::vector<Event> thinned_events(const std::vector<Event>& events, int factor, int threads) {
  std::vector<Event> thinned(events.size());
  parallel_for(events.size(), threads,
               [&](std::size_t i) { thinned[i] = thinned_event(events[i], factor, i); });
  return thinned;
}

Catalog thinned_catalog(const Catalog& catalog, int factor, int threads) {
  return {.events = thinned_events(catalog.events, factor, threads),
          .injections = thinned_injections(catalog.injections, factor, threads),
          .nearby = catalog.nearby};
}

}  // namespace ligeia
