#pragma once

#include <Eigen/Core>
#include <array>
#include <cstdint>
#include <numbers>

/// HEALPix pixels, always NESTED and equatorial. An order has nside = 2^order. Angles are radians.
namespace ligeia::sky {

using Pixel = std::int64_t;
using Direction = Eigen::Vector3d;

inline constexpr int kMaxOrder = 29;
inline constexpr double kDegree = std::numbers::pi / 180;

constexpr Pixel pixel_count(int order) { return Pixel{12} << (2 * order); }
/// In steradians.
constexpr double pixel_area(int order) {
  return 4 * std::numbers::pi / static_cast<double>(pixel_count(order));
}
/// The pixel that holds one of a finer order, or the first within one of a coarser.
constexpr Pixel at_order(Pixel pixel, int from, int to) {
  return to < from ? pixel >> (2 * (from - to)) : pixel << (2 * (to - from));
}

/// Throws InputError unless `nside` is a power of two, of an order up to `most`.
int order_of(double nside, int most);

Direction direction(double ra, double dec);
double right_ascension(const Direction& direction);
double declination(const Direction& direction);
double angle_between(const Direction& a, const Direction& b);

Pixel pixel_at(int order, double ra, double dec);
Pixel from_ring(int order, Pixel ring);
Direction centre(int order, Pixel pixel);
/// A few pixels have seven, and then -1 for the eighth.
std::array<Pixel, 8> neighbours(int order, Pixel pixel);
/// The farthest that a corner lies from its pixel's centre.
double pixel_radius(int order);

}  // namespace ligeia::sky
