#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "kernels/types.hpp"
#include "ligeia/core/gpu.hpp"

namespace ligeia::gpu {

/// Deals out a point's arena, in doubles.
class Places {
 public:
  /// The start of room for `count` items, on a cache line of its own.
  template <class Item = double>
  std::int64_t reserve(std::int64_t count) {
    constexpr std::int64_t kLine = 128;
    const std::int64_t lines = (count * std::int64_t{sizeof(Item)} + kLine - 1) / kLine;
    return std::exchange(size_, size_ + lines * kLine / std::int64_t{sizeof(double)});
  }
  [[nodiscard]] std::int64_t size() const { return size_; }

 private:
  std::int64_t size_ = 0;
};

/// A contiguous float64 tensor in a point's arena.
struct Operand {
  std::int64_t place = 0;
  std::vector<std::int64_t> shape;
};

/// Where a hand-written kernel finds its inputs, leaves its outputs and gets room to work in.
struct Call {
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  Places* places = nullptr;
};

/// Some kernels, and how to launch them for a batch of points once they are compiled with `room`.
struct Stage {
  std::string source;
  std::function<std::vector<Gpu::Launch>(const Arena&, unsigned points, int room)> launches;
};

template <class Arguments>
std::vector<std::byte> bytes_of(const Arguments& arguments) {
  const auto bytes = std::as_bytes(std::span(&arguments, 1));
  return {bytes.begin(), bytes.end()};
}

template <class Item>
std::shared_ptr<const Item> to_gpu(Gpu& gpu, const std::vector<Item>& items) {
  const std::shared_ptr<void> memory = gpu.allocate(items.size() * sizeof(Item));
  gpu.upload(memory.get(), std::as_bytes(std::span(items)));
  return std::static_pointer_cast<const Item>(memory);
}

/// A C++ expression for exactly this number.
std::string literal(double value);

}  // namespace ligeia::gpu
