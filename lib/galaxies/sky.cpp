#include "sky.hpp"

#include <healpix_cxx/healpix_base.h>

#include <Eigen/Geometry>
#include <cmath>
#include <vector>

#include "ligeia/core/error.hpp"

namespace ligeia::sky {
namespace {

const Healpix_Base2& grid(int order) {
  static const std::vector<Healpix_Base2> all = [] {
    std::vector<Healpix_Base2> grids;
    for (int each = 0; each <= kMaxOrder; ++each) grids.emplace_back(each, NEST);
    return grids;
  }();
  return all.at(order);
}

}  // namespace

int order_of(double nside, int most) {
  for (int order = 0; order <= most; ++order) {
    if (nside == std::ldexp(1, order)) return order;
  }
  throw InputError("nside is {}; it must be a power of two up to {}", nside, 1 << most);
}

Direction direction(double ra, double dec) {
  return {std::cos(dec) * std::cos(ra), std::cos(dec) * std::sin(ra), std::sin(dec)};
}

double right_ascension(const Direction& direction) {
  return std::atan2(-direction.y(), -direction.x()) + std::numbers::pi;
}

double declination(const Direction& direction) {
  return std::atan2(direction.z(), direction.head<2>().norm());
}

double angle_between(const Direction& a, const Direction& b) {
  return std::atan2(a.cross(b).norm(), a.dot(b));
}

Pixel pixel_at(int order, double ra, double dec) { return grid(order).zphi2pix(std::sin(dec), ra); }

Pixel from_ring(int order, Pixel ring) { return grid(order).ring2nest(ring); }

Direction centre(int order, Pixel pixel) {
  const vec3 found = grid(order).pix2vec(pixel);
  return {found.x, found.y, found.z};
}

std::array<Pixel, 8> neighbours(int order, Pixel pixel) {
  fix_arr<int64, 8> found;
  grid(order).neighbors(pixel, found);
  std::array<Pixel, 8> all{};
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = found[i];
  return all;
}

double pixel_radius(int order) { return grid(order).max_pixrad(); }

}  // namespace ligeia::sky
