#include "repeated.hpp"

#include <memory>

#ifdef LIGEIA_TORCH_CUDA
#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDAGuard.h>
#endif

namespace ligeia {

std::function<void()> repeated(std::function<void()> step,
                               [[maybe_unused]] const c10::Device& device) {
#ifdef LIGEIA_TORCH_CUDA
  if (device.is_cuda()) {
    return [step = std::move(step), graph = std::shared_ptr<at::cuda::CUDAGraph>()]() mutable {
      if (graph) {
        graph->replay();
        return;
      }
      // Each stream that cuBLAS meets keeps a workspace, so one serves every capture.
      static const c10::cuda::CUDAStream stream = c10::cuda::getStreamFromPool();
      c10::cuda::device_synchronize();
      const c10::cuda::CUDAStreamGuard on_stream(stream);
      // This call is the step's own. It also sets up what libraries cannot while being captured.
      step();
      stream.synchronize();
      graph = std::make_shared<at::cuda::CUDAGraph>();
      graph->capture_begin();
      step();
      graph->capture_end();
    };
  }
#endif
  return step;
}

}  // namespace ligeia
