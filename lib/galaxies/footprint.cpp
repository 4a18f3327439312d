#include "footprint.hpp"

#include <algorithm>

#include "data/files.hpp"
#include "fits.hpp"

namespace ligeia {
namespace {

/// Where most occupied pixels have this many galaxies, one with none was not observed.
constexpr std::size_t kCrowded = 20;

/// The occupied pixels of a coarse one, at the finest order at which the others were not observed.
/// An unobserved part would otherwise count as empty of near hosts, which drives H0 upwards.
std::pair<int, std::vector<sky::Pixel>> observed_parts(std::span<Galaxy> galaxies, int finest,
                                                       int coarsest) {
  for (int order = finest;; --order) {
    std::vector<sky::Pixel> occupied;
    std::size_t crowded = 0;
    for_each_pixel(galaxies, order, [&](sky::Pixel pixel, std::span<Galaxy> own) {
      occupied.push_back(pixel);
      crowded += own.size() >= kCrowded ? 1 : 0;
    });
    if (order == coarsest || 2 * crowded > occupied.size()) return {order, occupied};
  }
}

float median_magnitude(std::span<const Galaxy> galaxies) {
  std::vector<float> all(galaxies.size());
  std::ranges::transform(galaxies, all.begin(), &Galaxy::magnitude);
  const auto upper = all.begin() + std::ssize(all) / 2;
  std::ranges::nth_element(all, upper);
  return all.size() % 2 == 1 ? *upper : (*upper + *std::max_element(all.begin(), upper)) / 2;
}

}  // namespace

Footprint::Footprint(const GalaxyStore& store, const FootprintOptions& options, int threads)
    : order(options.order),
      coarse_order(options.coarse_order),
      threshold(sky::pixel_count(order), NAN),
      counts(threshold.size()) {
  const auto cover = [&](sky::Pixel /*coarse*/, std::span<Galaxy> galaxies) {
    for_each_pixel(galaxies, order, [&](sky::Pixel pixel, std::span<Galaxy> own) {
      counts[pixel] = static_cast<float>(own.size());
    });
    if (std::ssize(galaxies) < options.min_galaxies) return;
    const auto depth =
        static_cast<float>(options.threshold ? *options.threshold : median_magnitude(galaxies));
    const auto [level, parts] = observed_parts(galaxies, order, coarse_order);
    for (const sky::Pixel part : parts) {
      std::fill(threshold.begin() + sky::at_order(part, level, order),
                threshold.begin() + sky::at_order(part + 1, level, order), depth);
    }
  };
  double count = 0;
  store.for_each_part(coarse_order, threads, [&](std::span<Galaxy> galaxies) {
    for_each_pixel(galaxies, coarse_order, cover);
    return [&, galaxies] {
      for (const Galaxy& galaxy : galaxies) {
        brightest = std::min<double>(brightest, galaxy.magnitude);
        faintest = std::max<double>(faintest, galaxy.magnitude);
        least_error = std::min<double>(least_error, galaxy.error);
        mean_colour += galaxy.colour;
        ++count;
      }
    };
  });
  mean_colour /= count;
  for (sky::Pixel pixel = 0; pixel < std::ssize(threshold); ++pixel) {
    if (covers(pixel)) pixels.push_back(pixel);
  }
  if (pixels.empty()) {
    throw InputError("prior: no pixel has {} galaxies; lower coarse_nside or min_galaxies",
                     options.min_galaxies);
  }
}

void Footprint::write(const std::filesystem::path& file) const {
  replace_file(file, [&](const std::filesystem::path& partial) {
    std::array columns{std::vector<double>(threshold.size()),
                       std::vector<double>(threshold.begin(), threshold.end()),
                       std::vector<double>(counts.begin(), counts.end())};
    for (const sky::Pixel pixel : pixels) columns[0][pixel] = 1;
    FitsTable table(partial, {{"FOOTPRINT", "B"}, {"THRESHOLD", "E"}, {"GALAXIES", "J"}},
                    {{"PIXTYPE", "HEALPIX"},
                     {"ORDERING", "NESTED"},
                     {"COORDSYS", "C"},
                     {"INDXSCHM", "IMPLICIT"}},
                    {{"NSIDE", 1 << order}});
    table.append(columns);
    table.flush();
  });
}

}  // namespace ligeia
