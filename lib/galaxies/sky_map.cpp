#include "sky_map.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <ranges>

#include "data/files.hpp"
#include "data/known_events.hpp"
#include "fits.hpp"
#include "ligeia/core/error.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;
using Cell = SkyMap::Cell;

constexpr int kMaxFlatOrder = 12;
/// UNIQ is read as a double, which is exact up to this order.
constexpr double kMaxUnique = 0x1p52;
constexpr std::int64_t kBlock = 1 << 16;
/// Per steradian. All cells under it hold about 1e-9 of the probability.
constexpr double kLeastDensity = 1e-10;

Cell from_unique(double unique) {
  if (std::isnan(unique) || unique < 4 || unique >= kMaxUnique)
    throw InputError("UNIQ holds {}, which is no pixel; fetch the map again", unique);
  const auto whole = static_cast<std::uint64_t>(unique);
  const int order = (std::bit_width(whole) - 1) / 2 - 1;
  return {.pixel = static_cast<sky::Pixel>(whole) - (sky::Pixel{4} << (2 * order)), .order = order};
}

/// Maps mark a pixel with no distance by an infinite mean.
Cell with_distance(const Cell& cell, double mean, double sigma, double norm) {
  if (!std::isfinite(mean + sigma + norm) || sigma <= 0) return cell;
  return {cell.pixel, cell.order, cell.probability, mean, sigma, norm};
}

enum class Ordering : std::uint8_t { ring, nested, unique };

Ordering read_ordering(const FitsTable& fits) {
  const std::string ordering = fits.key("ORDERING");
  const bool multi_order = same_name(ordering, "NUNIQ");
  const bool ring = same_name(ordering, "RING");
  if (!multi_order && !ring && !same_name(ordering, "NESTED"))
    throw InputError("ORDERING is {:?}; it must be RING, NESTED or NUNIQ", ordering);
  if (const std::string frame = fits.key("COORDSYS");
      frame.starts_with('G') || same_name(frame, "E"))
    throw InputError("COORDSYS is {:?}; rotate the map to equatorial coordinates", frame);
  if (multi_order) return Ordering::unique;
  return ring ? Ordering::ring : Ordering::nested;
}

void require_whole(const std::vector<Cell>& cells) {
  double total = 0;
  for (const Cell& cell : cells) total += cell.probability;
  if (!(std::abs(total - 1) < 0.01))
    throw InputError("its probabilities sum to {:.4g}, not 1; is it an event's sky map?", total);
}

std::vector<Cell> read_cells(const fs::path& file) {
  const FitsTable fits(file);
  const Table table{fits.names()};
  const Ordering ordering = read_ordering(fits);
  const bool multi_order = ordering == Ordering::unique;
  const std::string values =
      multi_order ? table.require({"PROBDENSITY"}) : table.require({"PROB", "PROBABILITY", "T"});
  const std::int64_t repeat = std::max<std::int64_t>(fits.repeat(values), 1);
  if (fits.rows() > sky::pixel_count(kMaxFlatOrder) / repeat)
    throw InputError("it has more pixels than nside 4096; lower its resolution");
  const int order =
      multi_order
          ? 0
          : sky::order_of(std::sqrt(static_cast<double>(fits.rows() * repeat) / 12), kMaxFlatOrder);

  std::vector<Cell> cells;
  for (std::int64_t row = 0, step = kBlock / repeat + 1; row < fits.rows(); row += step) {
    const std::int64_t count = std::min(step, fits.rows() - row) * repeat;
    const auto read = [&](const std::string& name) {
      return name.empty() ? std::vector<double>(count) : fits.read(name, row, count);
    };
    const auto unique = read(multi_order ? table.require({"UNIQ"}) : "");
    const auto probability = read(values);
    const auto mean = read(table.find({"DISTMU"}));
    const auto sigma = read(table.find({"DISTSIGMA"}));
    const auto norm = read(table.find({"DISTNORM"}));
    for (std::int64_t i = 0; i < count; ++i) {
      Cell cell = multi_order ? from_unique(unique[i]) : Cell{row * repeat + i, order};
      cell.probability = probability[i] * (multi_order ? sky::pixel_area(cell.order) : 1);
      if (!(cell.density() > kLeastDensity)) continue;
      if (ordering == Ordering::ring) cell.pixel = sky::from_ring(order, cell.pixel);
      cells.push_back(with_distance(cell, mean[i], sigma[i], norm[i]));
    }
  }
  require_whole(cells);
  return cells;
}

/// The size of the densest `level` of parts, each a size and a probability, by falling density.
template <class Parts>
double size_holding(const Parts& parts, double level) {
  double size = 0;
  for (const auto& [own, probability] : parts) {
    if (probability >= level) return size + own * level / probability;
    size += own;
    level -= probability;
  }
  return size;
}

}  // namespace

SkyMap::SkyMap(const fs::path& file)
    : SkyMap(in_context(file.string(), [&] { return read_cells(file); })) {}

SkyMap::SkyMap(std::vector<Cell> cells) : cells_(std::move(cells)) {
  std::ranges::sort(cells_, {}, &Cell::start);
  double total = 0;
  for (const Cell& cell : cells_) before_.push_back(std::exchange(total, total + cell.probability));
  for (Cell& cell : cells_) cell.probability /= total;
  for (double& before : before_) before /= total;
}

void SkyMap::write(const fs::path& file) const {
  std::array<std::vector<double>, 2> columns;
  for (const Cell& cell : cells_) {
    columns[0].push_back(static_cast<double>(cell.pixel + (sky::Pixel{4} << (2 * cell.order))));
    columns[1].push_back(cell.density());
  }
  FitsTable table(file, {{"UNIQ", "K"}, {"PROBDENSITY", "D"}},
                  {{"PIXTYPE", "HEALPIX"}, {"ORDERING", "NUNIQ"}, {"COORDSYS", "C"}},
                  {{"MOCORDER", std::ranges::max(cells_, {}, &Cell::order).order}});
  table.append(columns);
  table.flush();
}

double SkyMap::probability_before(sky::Pixel start) const {
  const auto after = std::ranges::upper_bound(cells_, start, {}, &Cell::start);
  if (after == cells_.begin()) return 0;
  const Cell& cell = *std::prev(after);
  const double share =
      std::ldexp(static_cast<double>(start - cell.start()), 2 * (cell.order - sky::kMaxOrder));
  return before_[&cell - cells_.data()] + cell.probability * std::min(share, 1.0);
}

double SkyMap::probability(int order, sky::Pixel pixel) const {
  return std::max(probability_before(sky::at_order(pixel + 1, order, sky::kMaxOrder)) -
                      probability_before(sky::at_order(pixel, order, sky::kMaxOrder)),
                  0.0);
}

double SkyMap::area(double level) const {
  std::vector<std::pair<double, double>> parts;
  parts.reserve(cells_.size());
  for (const Cell& cell : cells_) parts.emplace_back(sky::pixel_area(cell.order), cell.probability);
  std::ranges::sort(parts, {}, [](const auto& part) { return -part.second / part.first; });
  return size_holding(parts, level);
}

double SkyMap::volume(double level) const {
  constexpr int kShells = 64;
  constexpr double kBinsPerEFold = 50;
  std::map<long, std::pair<double, double>> by_density;
  double total = 0;
  for (const Cell& cell : cells_) {
    if (cell.norm <= 0 || cell.probability * static_cast<double>(cells_.size()) < 1e-4) continue;
    const double near = std::max(cell.mean - 5 * cell.sigma, 0.0);
    const double step = (std::max(cell.mean, 0.0) + 6 * cell.sigma - near) / kShells;
    for (int shell = 0; shell < kShells; ++shell) {
      const double distance = near + (shell + 0.5) * step;
      const double log_density =
          std::log(cell.density() * cell.norm / (cell.sigma * std::sqrt(2 * std::numbers::pi))) -
          std::pow((distance - cell.mean) / cell.sigma, 2) / 2;
      const double size = sky::pixel_area(cell.order) * distance * distance * step;
      auto& [volume, probability] = by_density[std::lround(-log_density * kBinsPerEFold)];
      volume += size;
      probability += size * std::exp(log_density);
      total += size * std::exp(log_density);
    }
  }
  return total > level ? size_holding(std::views::values(by_density), level) : NAN;
}

std::vector<sky::Pixel> SkyMap::region(double level, int order) const {
  std::vector<std::pair<double, sky::Pixel>> ranked;
  for (sky::Pixel pixel = 0; pixel < sky::pixel_count(order); ++pixel) {
    if (const double own = probability(order, pixel); own > 0) ranked.emplace_back(-own, pixel);
  }
  std::ranges::sort(ranked);
  std::vector<sky::Pixel> pixels;
  for (const auto& [negated, pixel] : ranked) {
    if (level <= 0) break;
    pixels.push_back(pixel);
    level += negated;
  }
  std::ranges::sort(pixels);
  return pixels;
}

std::vector<std::pair<std::string, fs::path>> find_sky_maps(const std::vector<fs::path>& paths) {
  std::vector<std::pair<std::string, fs::path>> maps;
  for (const fs::path& path : paths) {
    const std::vector<fs::path> files = files_at(path, {".fits", ".fit", ".fits.gz", ".fit.gz"});
    if (files.empty())
      throw InputError("{}: there are no sky maps here; correct the path", path.string());
    for (const fs::path& file : files) {
      const std::string name = file.filename();
      const std::string event = find_event_name(name);
      maps.emplace_back(event.empty() ? name.substr(0, name.find('.')) : full_name(event), file);
    }
  }
  return maps;
}

}  // namespace ligeia
