#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>
#include <span>
#include <vector>

#include "data/hdf5.hpp"
#include "photometry.hpp"
#include "sky.hpp"

namespace ligeia {

struct Galaxy {
  static constexpr int kOrder = 12;

  std::uint32_t pixel = 0;  ///< At kOrder.
  float redshift = 0;
  float error = 0;
  float magnitude = 0;  ///< Apparent.
  float colour = 0;     ///< g - r, if the band has one.

  [[nodiscard]] sky::Pixel pixel_at(int order) const { return sky::at_order(pixel, kOrder, order); }
};

/// The galaxies of a survey that passed its cuts, in a file that gives them back by parts of the
/// sky. Neither writing nor reading holds more than a part in memory.
class GalaxyStore {
 public:
  /// The finest parts.
  static constexpr int kPartOrder = 3;
  using Add = std::function<void(const Galaxy&)>;

  /// `fill` adds the galaxies in any order, and returns what to record of their origin.
  static void write(const std::filesystem::path& file, Band band,
                    const std::function<nlohmann::ordered_json(const Add&)>& fill);
  static bool is_one(const std::filesystem::path& file);

  /// Throws InputError.
  explicit GalaxyStore(const std::filesystem::path& file);

  [[nodiscard]] Band band() const { return band_; }
  [[nodiscard]] const nlohmann::ordered_json& origin() const { return origin_; }

  /// Calls `work(its galaxies by pixel)` on `threads` threads, for each part of the sky that has
  /// any. Parts are whole pixels of `order`. What `work` returns is called in the parts' order, on
  /// one thread, while those galaxies last.
  using Work = std::function<std::function<void()>(std::span<Galaxy>)>;
  void for_each_part(int order, int threads, const Work& work) const;

 private:
  std::filesystem::path file_;
  Band band_ = Band::none;
  nlohmann::ordered_json origin_;
  /// For each sorted run, where each part starts, and where the last ends.
  std::vector<std::vector<std::uint64_t>> starts_;
};

/// Calls `use(pixel, its galaxies)` for each pixel of `order` that sorted `galaxies` occupy.
template <class Use>
void for_each_pixel(std::span<Galaxy> galaxies, int order, const Use& use) {
  while (!galaxies.empty()) {
    const sky::Pixel pixel = galaxies[0].pixel_at(order);
    const std::size_t count =
        std::ranges::partition_point(
            galaxies, [&](const Galaxy& one) { return one.pixel_at(order) == pixel; }) -
        galaxies.begin();
    use(pixel, galaxies.first(count));
    galaxies = galaxies.subspan(count);
  }
}

}  // namespace ligeia
