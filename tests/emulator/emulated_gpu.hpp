#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "ligeia/core/gpu.hpp"

namespace ligeia {

/// Runs the kernels' own source on the host, thread by thread, with their barriers and shuffles.
/// Fresh memory holds NaN, and threads that part ways at a barrier or a shuffle throw.
class EmulatedGpu final : public Gpu {
 public:
  [[nodiscard]] Properties properties() const override { return card; }
  std::shared_ptr<void> allocate(std::size_t bytes) override;
  std::shared_ptr<void> allocate_pinned(std::size_t bytes) override { return allocate(bytes); }
  void upload(void* to, std::span<const std::byte> from) override;
  Module compile(const std::string& source, bool may_spill) override;
  std::function<void()> graph(const Transfer& in, const std::vector<Launch>& launches,
                              const Transfer& out) override;

  Properties card{
      .name = "emulator", .processors = 1, .shared_bytes = 100 << 10, .free_bytes = 100'000'000};
  /// Whether a source would spill registers on the card that this stands for.
  std::function<bool(const std::string&)> spills = [](const std::string&) { return false; };
  std::atomic<int> loaded = 0;    ///< The sources that were compiled and kept.
  std::atomic<int> spilling = 0;  ///< Those of them that spill.
  std::atomic<int> refused = 0;   ///< Those that were not kept, since they spill.
};

/// Compiles for sm_80 and sm_90. Throws std::logic_error if the build has no CUDA.
bool spills_on_real_cards(const std::string& source);

}  // namespace ligeia
