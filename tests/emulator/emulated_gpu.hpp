#pragma once

#include <mutex>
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
  Module compile(const std::string& source) override;
  std::function<void()> graph(const Transfer& in, const std::vector<Launch>& launches,
                              const Transfer& out) override;

  Properties card{
      .name = "emulator", .processors = 1, .shared_bytes = 100 << 10, .free_bytes = 100'000'000};
  std::vector<std::string> sources;  ///< All that were compiled.

 private:
  std::mutex mutex_;
};

}  // namespace ligeia
