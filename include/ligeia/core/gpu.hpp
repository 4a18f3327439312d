#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace ligeia {

/// A graphics card: what Ligeia needs of CUDA, so that tests can put an emulator in its place.
class Gpu {
 public:
  virtual ~Gpu() = default;

  struct Properties {
    std::string name;
    int processors = 0;
    std::size_t shared_bytes = 0;  ///< The most that one block may have.
    std::size_t free_bytes = 0;
    /// Where LibTorch's tensors should live: "cuda", or "cpu" if it was built without CUDA.
    std::string tensor_device = "cpu";
  };
  [[nodiscard]] virtual Properties properties() const = 0;

  /// Memory on the card, and host memory that it reaches quickly. Neither is cleared.
  virtual std::shared_ptr<void> allocate(std::size_t bytes) = 0;
  virtual std::shared_ptr<void> allocate_pinned(std::size_t bytes) = 0;
  virtual void upload(void* to, std::span<const std::byte> from) = 0;

  /// Compiles CUDA C++ that may include the headers of cuda_ext/kernels. Safe on several threads.
  /// The result is null if a kernel spills registers to memory, unless it `may_spill`.
  using Module = std::shared_ptr<void>;
  virtual Module compile(const std::string& source, bool may_spill) = 0;

  struct Launch {
    std::string kernel;
    std::array<unsigned, 2> blocks{1, 1};
    unsigned threads = 0;
    std::size_t shared_bytes = 0;
    std::vector<std::byte> argument;
    Module module;
  };
  /// A copy of `rows` rows of `bytes` each. A pitch is the distance between rows, in bytes.
  struct Transfer {
    void* to = nullptr;
    std::size_t to_pitch = 0;
    const void* from = nullptr;
    std::size_t from_pitch = 0;
    std::size_t bytes = 0;
    std::size_t rows = 0;
  };
  /// A function that does all of this in order, as one CUDA graph, and waits for its end.
  virtual std::function<void()> graph(const Transfer& in, const std::vector<Launch>& launches,
                                      const Transfer& out) = 0;
};

/// One of the cards that CUDA shows, counted round and round. Call it from the thread that will use
/// the card. Throws InputError if there is none, or this build has no CUDA.
std::shared_ptr<Gpu> open_gpu(int index = 0);

}  // namespace ligeia
