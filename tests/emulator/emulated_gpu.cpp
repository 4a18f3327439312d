#include "emulated_gpu.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <limits>
#include <stdexcept>

#include "compiler.hpp"
#include "emulated_thread.hpp"
#include "ligeia/core/parallel.hpp"

namespace ligeia {
namespace {

constexpr unsigned kWarp = 32;
constexpr std::size_t kStackBytes = 128 << 10;

/// One launch. Each of a block's threads is a coroutine. A warp runs until it meets a barrier.
class Grid {
 public:
  explicit Grid(const Gpu::Launch& launch)
      : launch_(launch),
        kernel_(reinterpret_cast<Kernel>(dlsym(launch.module.get(), launch.kernel.c_str()))),
        threads_(launch.threads),
        stacks_(static_cast<char*>(std::malloc(launch.threads * kStackBytes)), std::free) {
    if (kernel_ == nullptr) throw std::logic_error("no kernel " + launch.kernel);
    shown_.grid = {launch.blocks[0], launch.blocks[1]};
    shown_.barrier = [] { running->pause(Stop::barrier); };
    shown_.exchange = [](std::uint64_t own) { return running->exchange(own); };
  }

  void run() {
    running = this;
    const FlushDenormals flush;
    for (unsigned y = 0; y < launch_.blocks[1]; ++y) {
      for (unsigned x = 0; x < launch_.blocks[0]; ++x) run_block({x, y});
    }
  }

 private:
  using Kernel = void (*)(const void*, const EmulatedThread*);
  enum class Stop : std::uint8_t { shuffle, barrier, end };
  struct Thread {
    ucontext_t context{};
    Stop stop = Stop::end;
    unsigned shuffles = 0;
  };

  void pause(Stop stop) {
    Thread& thread = threads_[shown_.thread.x];
    thread.stop = stop;
    swapcontext(&thread.context, &scheduler_);
  }

  const std::uint64_t* exchange(std::uint64_t own) {
    // A lane may give its next value while later lanes have yet to read this one.
    auto& values = exchanged_[threads_[shown_.thread.x].shuffles++ % 2];
    values[shown_.thread.x % kWarp] = own;
    pause(Stop::shuffle);
    return values.data();
  }

  /// The stop that all of these threads have reached.
  [[nodiscard]] Stop common_stop(std::span<const Thread> threads) const {
    if (std::ranges::count(threads, threads[0].stop, &Thread::stop) != std::ssize(threads)) {
      throw std::logic_error("threads part ways at a barrier or a shuffle in " + launch_.kernel);
    }
    return threads[0].stop;
  }

  void run_warp(unsigned first) {
    do {
      for (unsigned t = first; t < first + kWarp; ++t) {
        shown_.thread.x = t;
        swapcontext(&scheduler_, &threads_[t].context);
      }
    } while (common_stop(std::span(threads_).subspan(first, kWarp)) == Stop::shuffle);
  }

  void run_block(EmulatedThread::Index block) {
    std::vector<float> shared(launch_.shared_bytes / sizeof(float),
                              std::numeric_limits<float>::quiet_NaN());
    shown_.dynamic_shared = shared.data();
    shown_.block = block;
    for (unsigned t = 0; t < launch_.threads; ++t) {
      ucontext_t& context = threads_[t].context;
      getcontext(&context);
      context.uc_stack = {.ss_sp = stacks_.get() + t * kStackBytes, .ss_size = kStackBytes};
      makecontext(&context, start, 0);
    }
    // Warps take their turns in either order, so that a missing barrier shows.
    const unsigned warps = launch_.threads / kWarp;
    do {
      for (unsigned w = 0; w < warps; ++w) run_warp(kWarp * (block.x % 2 == 0 ? w : warps - 1 - w));
    } while (common_stop(threads_) == Stop::barrier);
  }

  static void start() {
    running->kernel_(running->launch_.argument.data(), &running->shown_);
    running->pause(Stop::end);
  }

  static inline thread_local Grid* running = nullptr;
  const Gpu::Launch& launch_;
  Kernel kernel_;
  std::vector<Thread> threads_;
  std::unique_ptr<char, void (*)(void*)> stacks_;
  EmulatedThread shown_;
  ucontext_t scheduler_{};
  std::array<std::array<std::uint64_t, kWarp>, 2> exchanged_{};
};

void copy(const Gpu::Transfer& transfer) {
  for (std::size_t row = 0; row < transfer.rows; ++row) {
    std::memcpy(static_cast<char*>(transfer.to) + row * transfer.to_pitch,
                static_cast<const char*>(transfer.from) + row * transfer.from_pitch,
                transfer.bytes);
  }
}

}  // namespace

std::shared_ptr<void> EmulatedGpu::allocate(std::size_t bytes) {
  const std::shared_ptr<void> memory(std::malloc(bytes), std::free);
  std::memset(memory.get(), 0xFF, bytes);
  return memory;
}

void EmulatedGpu::upload(void* to, std::span<const std::byte> from) {
  std::ranges::copy(from, static_cast<std::byte*>(to));
}

bool spills_on_real_cards([[maybe_unused]] const std::string& source) {
#ifdef LIGEIA_CUDA
  return std::ranges::any_of(std::array{80, 90}, [&](int architecture) {
    const gpu::Binary binary = gpu::compile_kernels(source, architecture);
    if (binary.image.empty()) throw std::logic_error("the compiler gave no code");
    return binary.spills();
  });
#else
  throw std::logic_error("this build has no CUDA");
#endif
}

Gpu::Module EmulatedGpu::compile(const std::string& source, bool may_spill) {
  if (spills(source)) {
    ++(may_spill ? spilling : refused);
    if (!may_spill) return nullptr;
  }
  ++loaded;
  static std::atomic<int> count = 0;
  const std::string library = std::filesystem::temp_directory_path() /
                              fmt::format("ligeia-kernels-{}-{}.so", getpid(), count++);
  const std::string command = fmt::format(
      "'{0}' -std=c++20 -O0 -w -shared -fPIC -fvisibility=hidden -I'{1}/lib' "
      "-I'{1}/cuda_ext/kernels' -include '{1}/tests/emulator/cuda_on_host.cuh' -xc++ - -o '{2}'",
      LIGEIA_HOST_COMPILER, LIGEIA_SOURCE_FOLDER, library);
  std::FILE* compiler = popen(command.c_str(), "w");  // NOLINT(bugprone-command-processor)
  std::fputs(source.c_str(), compiler);
  if (pclose(compiler) != 0) throw std::runtime_error("the host could not compile a kernel");
  void* module = dlopen(library.c_str(), RTLD_NOW);
  std::filesystem::remove(library);
  if (module == nullptr) throw std::runtime_error(dlerror());
  return {module, dlclose};
}

std::function<void()> EmulatedGpu::graph(const Transfer& in, const std::vector<Launch>& launches,
                                         const Transfer& out) {
  return [=] {
    copy(in);
    for (const Launch& launch : launches) Grid(launch).run();
    copy(out);
  };
}

}  // namespace ligeia
