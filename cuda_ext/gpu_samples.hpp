#pragma once

#include <map>
#include <memory>

#include "likelihood/layout.hpp"
#include "stage.hpp"

namespace ligeia::gpu {

/// A Layout's samples on the card, in tiles. A column goes there when it is first needed.
class GpuSamples {
 public:
  GpuSamples(std::shared_ptr<Gpu> gpu, std::shared_ptr<const fused::Layout> layout);

  /// All but the arena, with the columns whose bits are set. Throws InputError if they do not fit.
  SumArguments arguments(std::uint64_t columns);

  [[nodiscard]] const Gpu& gpu() const { return *gpu_; }
  [[nodiscard]] const fused::Layout& layout() const { return *layout_; }
  [[nodiscard]] std::int64_t tiles() const { return tiles_; }
  [[nodiscard]] std::int64_t large_groups() const { return large_groups_; }

 private:
  void require_room(std::uint64_t columns) const;
  void upload_groups();

  template <class Item>
  const Item* keep(const std::vector<Item>& items) {
    return static_cast<const Item*>(memory_.emplace_back(to_gpu(*gpu_, items)).get());
  }

  std::shared_ptr<Gpu> gpu_;
  std::shared_ptr<const fused::Layout> layout_;
  std::int64_t tiles_;
  std::int64_t large_groups_ = 0;
  std::vector<std::shared_ptr<const void>> memory_;
  SumArguments arguments_;
};

}  // namespace ligeia::gpu
