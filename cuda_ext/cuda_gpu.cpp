#include <ATen/Context.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <stdexcept>

#include "compiler.hpp"
#include "ligeia/core/error.hpp"
#include "ligeia/core/gpu.hpp"

namespace ligeia {
namespace {

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  throw std::runtime_error(fmt::format("CUDA: {}", cudaGetErrorString(error)));
}

/// Makes a handle with `create(&handle, arguments...)`, and owns it.
template <class Handle, class... Parameters, class... Arguments>
auto owned(cudaError_t (*destroy)(Handle*), cudaError_t (*create)(Handle**, Parameters...),
           Arguments... arguments) {
  Handle* handle = nullptr;
  check(create(&handle, arguments...));
  return std::shared_ptr<Handle>(handle, destroy);
}

class CudaGpu final : public Gpu {
 public:
  explicit CudaGpu(int card)
      : stream_(owned(cudaStreamDestroy, cudaStreamCreateWithFlags, cudaStreamNonBlocking)) {
    check(cudaGetDeviceProperties(&card_, card));
  }

  [[nodiscard]] Properties properties() const override {
    Properties properties{.name = card_.name,
                          .processors = card_.multiProcessorCount,
                          .shared_bytes = card_.sharedMemPerBlockOptin,
                          .tensor_device = at::hasCUDA() ? "cuda" : "cpu"};
    std::size_t total = 0;
    check(cudaMemGetInfo(&properties.free_bytes, &total));
    return properties;
  }

  std::shared_ptr<void> allocate(std::size_t bytes) override {
    return owned(cudaFree, cudaMalloc, bytes);
  }

  std::shared_ptr<void> allocate_pinned(std::size_t bytes) override {
    return owned(cudaFreeHost, cudaMallocHost, bytes);
  }

  void upload(void* to, std::span<const std::byte> from) override {
    check(cudaMemcpyAsync(to, from.data(), from.size(), cudaMemcpyHostToDevice, stream_.get()));
    check(cudaStreamSynchronize(stream_.get()));
  }

  Module compile(const std::string& source, bool may_spill) override {
    const gpu::Binary binary = gpu::compile_kernels(source, 10 * card_.major + card_.minor);
    if (!may_spill && binary.spills()) return nullptr;
    return owned(cudaLibraryUnload, cudaLibraryLoadData, binary.image.data(), nullptr, nullptr, 0U,
                 nullptr, nullptr, 0U);
  }

  std::function<void()> graph(const Transfer& in, const std::vector<Launch>& launches,
                              const Transfer& out) override {
    std::vector<cudaKernel_t> kernels(launches.size());
    for (std::size_t i = 0; i < launches.size(); ++i) {
      check(cudaLibraryGetKernel(&kernels[i], static_cast<cudaLibrary_t>(launches[i].module.get()),
                                 launches[i].kernel.c_str()));
      check(cudaFuncSetAttribute(kernels[i], cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 static_cast<int>(launches[i].shared_bytes)));
    }
    check(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeRelaxed));
    enqueue(in);
    for (std::size_t i = 0; i < launches.size(); ++i) enqueue(kernels[i], launches[i]);
    enqueue(out);
    cudaGraph_t captured = nullptr;
    check(cudaStreamEndCapture(stream_.get(), &captured));
    const std::shared_ptr<void> owner(captured, cudaGraphDestroy);
    return [graph = owned(cudaGraphExecDestroy, cudaGraphInstantiate, captured, 0ULL),
            stream = stream_] {
      check(cudaGraphLaunch(graph.get(), stream.get()));
      check(cudaStreamSynchronize(stream.get()));
    };
  }

 private:
  void enqueue(const Transfer& transfer) {
    check(cudaMemcpy2DAsync(transfer.to, transfer.to_pitch, transfer.from, transfer.from_pitch,
                            transfer.bytes, transfer.rows, cudaMemcpyDefault, stream_.get()));
  }

  void enqueue(cudaKernel_t kernel, Launch launch) {
    void* argument = launch.argument.data();
    check(cudaLaunchKernel(kernel, {launch.blocks[0], launch.blocks[1]}, launch.threads, &argument,
                           launch.shared_bytes, stream_.get()));
  }

  std::shared_ptr<CUstream_st> stream_;
  cudaDeviceProp card_{};
};

}  // namespace

std::shared_ptr<Gpu> open_gpu(int index) {
  int count = 0;
  if (const cudaError_t error = cudaGetDeviceCount(&count); error != cudaSuccess) {
    throw InputError("no usable GPU was found (CUDA says: {}); use --device cpu",
                     cudaGetErrorString(error));
  }
  check(cudaSetDevice(index % count));
  return std::make_shared<CudaGpu>(index % count);
}

}  // namespace ligeia
