#include "attach_hosts.hpp"

#include <algorithm>

#include "core/counting.hpp"
#include "data/known_events.hpp"
#include "ligeia/core/error.hpp"
#include "ligeia/core/random.hpp"
#include "sightlines.hpp"
#include "sky_map.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;
using Method = HostSources::Method;
using Pixels = std::vector<sky::Pixel>;

/// Smoothing takes the finest pixels that hold this many samples on average.
constexpr std::size_t kSamplesPerPixel = 8;
constexpr double kInjectionSmoothing = 0.02;
constexpr double kMaxTableBytes = 4e9;

/// A kernel density estimate has this many patches or more, which hold this much of the sky map.
constexpr std::size_t kLeastPatches = 30;
constexpr double kPatchedProbability = 0.999;
constexpr std::size_t kLeastPatchSamples = 100;

Pixels pixels_of(const MergerSamples& samples, int order) {
  Pixels pixels(samples.size());
  for (std::size_t i = 0; i < pixels.size(); ++i)
    pixels[i] = sky::pixel_at(order, samples.ra[i], samples.dec[i]);
  return pixels;
}

Pixels distinct(Pixels pixels) {
  std::ranges::sort(pixels);
  pixels.erase(std::ranges::unique(pixels).begin(), pixels.end());
  return pixels;
}

/// Leaves each sample's pixel, as an index, in `samples.host_rows`.
Sightlines by_samples(const PriorGrid& prior, bool smoothed, MergerSamples& samples) {
  int order = prior.order;
  Pixels pixels = pixels_of(samples, order);
  const std::size_t most = std::max<std::size_t>(samples.size() / kSamplesPerPixel, 1);
  for (; smoothed && order > 0 && distinct(pixels).size() > most; --order) {
    for (sky::Pixel& pixel : pixels) pixel = sky::at_order(pixel, order, order - 1);
  }
  const Pixels occupied = distinct(pixels);
  for (const sky::Pixel pixel : pixels)
    samples.host_rows.push_back(std::ranges::lower_bound(occupied, pixel) - occupied.begin());
  const double smoothing = smoothed ? samples.bandwidth() : 0;
  return {prior, order, occupied, Sightlines::nodes_for(prior, smoothing), smoothing};
}

/// A pixel's own samples or, if they are too few, those of a cone that is widened until it has
/// enough.
std::vector<std::size_t> samples_for(int order, sky::Pixel pixel, const Pixels& pixels,
                                     const std::vector<sky::Direction>& directions) {
  std::vector<std::size_t> chosen = counting(pixels.size());
  const std::size_t wanted = std::min(kLeastPatchSamples, pixels.size());
  if (std::cmp_greater_equal(std::ranges::count(pixels, pixel), wanted)) {
    std::erase_if(chosen, [&](std::size_t i) { return pixels[i] != pixel; });
    return chosen;
  }
  const sky::Direction centre = sky::centre(order, pixel);
  const auto remoteness = [&](std::size_t i) { return -centre.dot(directions[i]); };
  const auto last = chosen.begin() + static_cast<std::ptrdiff_t>(wanted) - 1;
  std::ranges::nth_element(chosen, last, {}, remoteness);
  const double step = sky::pixel_radius(order) / 4;
  const double radius =
      step * std::max(std::floor(sky::angle_between(centre, directions[*last]) / step) + 1, 2.0);
  const double limit = radius < std::numbers::pi ? -std::cos(radius) : 1;
  std::erase_if(chosen, [&](std::size_t i) { return remoteness(i) > limit; });
  std::ranges::sort(chosen);
  return chosen;
}

Sightlines by_patches(const PriorGrid& prior, const SkyMap& map, Event& event) {
  int order = 0;
  while (order < prior.order && map.region(kPatchedProbability, order).size() < kLeastPatches)
    ++order;
  const Pixels region = map.region(kPatchedProbability, order);
  const Pixels pixels = pixels_of(event.samples, order);
  std::vector<sky::Direction> directions(pixels.size());
  std::ranges::transform(event.samples.ra, event.samples.dec, directions.begin(), sky::direction);
  const auto inside = [&](sky::Pixel pixel) { return std::ranges::binary_search(region, pixel); };
  if (2 * std::ranges::count_if(pixels, inside) < std::ssize(pixels))
    throw InputError(
        "most of its samples lie outside its sky map; check that they belong together");

  const HostRatios nodes = kernel_density_grid();
  Sightlines lines(prior, order, region, nodes, 0.6 * nodes.step);
  for (const sky::Pixel pixel : region) {
    const double probability = map.probability(order, pixel);
    event.patches.push_back({probability, samples_for(order, pixel, pixels, directions)});
    for (sky::Pixel fine = sky::at_order(pixel, order, prior.order);
         fine < sky::at_order(pixel + 1, order, prior.order); ++fine)
      lines.shares.push_back(static_cast<float>(map.probability(prior.order, fine) / probability));
  }
  return lines;
}

fs::path sky_map_of(const std::string& event,
                    const std::vector<std::pair<std::string, fs::path>>& maps) {
  Names found;
  for (const auto& [name, file] : maps) {
    if (name == full_name(event)) found.push_back(file);
  }
  if (found.size() == 1) return found[0];
  for (std::string& file : found) file = fs::path(file).filename();
  throw InputError(
      "galaxies.sky_maps must hold one map with its name, but has {}; correct the paths",
      listed(found));
}

/// Calls `use(pixel, its ratio less 1)` for the pixels that differ from a uniform universe.
template <class Use>
void for_each_row(const PriorFile& prior, const std::optional<std::uint64_t>& scramble,
                  const Use& use) {
  const auto differs = [](const Eigen::ArrayXf& excess) { return excess.abs().maxCoeff() > 1e-5; };
  std::vector<std::size_t> places = counting(prior.pixels.size());
  if (scramble) std::erase_if(places, [&](std::size_t i) { return !differs(prior.row(i) - 1); });
  std::vector<std::size_t> sources = places;
  if (scramble) Random{*scramble}.shuffle(sources);
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (const Eigen::ArrayXf excess = prior.row(sources[i]) - 1; differs(excess))
      use(prior.pixels[places[i]], excess);
  }
}

void assign(Sightlines::Result found, MergerSamples& samples,
            const std::vector<SkyPatch>& patches) {
  HostRatios& hosts = found.hosts;
  if (!patches.empty()) {
    std::vector<float> in_turn;
    for (const std::uint32_t row : found.rows)
      std::copy_n(&hosts.values[row * hosts.nodes], hosts.nodes, std::back_inserter(in_turn));
    hosts.values = std::move(in_turn);
  } else if (hosts.rows() == 1) {
    samples.host_rows = {};
    return;
  }
  for (std::uint32_t& row : samples.host_rows) row = found.rows[row];
  samples.hosts = std::make_shared<const HostRatios>(std::move(hosts));
}

}  // namespace

void attach_hosts(const HostSources& sources, Catalog& catalog) {
  const PriorFile prior(sources.prior);
  const auto maps = find_sky_maps(sources.sky_maps);
  std::vector<std::pair<Event*, Sightlines>> dark;
  double unsmoothed_rows = 0;
  for (Event& event : catalog.events) {
    if (event.counterpart) continue;
    dark.emplace_back(&event, in_context(fmt::format("event {:?}", event.name), [&] {
      if (sources.method == Method::kernel_density)
        return by_patches(prior.grid, SkyMap(sky_map_of(event.name, maps)), event);
      return by_samples(prior.grid, sources.method == Method::smoothed, event.samples);
    }));
    if (sources.method != Method::samples) continue;
    for (const sky::Pixel pixel : distinct(pixels_of(event.samples, prior.grid.order)))
      unsmoothed_rows += std::ranges::binary_search(prior.pixels, pixel) ? 1 : 0;
  }
  const double bytes = unsmoothed_rows * sizeof(float) *
                       static_cast<double>(Sightlines::nodes_for(prior.grid, 0).nodes);
  if (bytes > kMaxTableBytes) {
    throw InputError(
        R"(galaxies.method: "samples" would need {:.0f} GB for this prior; use "smoothed")",
        bytes / 1e9);
  }

  // Selection sees the mean over the whole sky.
  const double smoothing = sources.method == Method::smoothed ? kInjectionSmoothing : 0;
  Sightlines everywhere(prior.grid, -1, {0}, Sightlines::nodes_for(prior.grid, smoothing),
                        smoothing);
  for_each_row(prior, sources.scramble, [&](sky::Pixel pixel, const Eigen::ArrayXf& excess) {
    everywhere.add(pixel, excess);
    for (auto& [event, lines] : dark) lines.add(pixel, excess);
  });
  for (auto& [event, lines] : dark)
    assign(std::move(lines).finish(), event->samples, event->patches);
  MergerSamples& found = catalog.injections.found;
  found.host_rows.assign(found.size(), 0);
  assign(std::move(everywhere).finish(), found, {});
}

}  // namespace ligeia
