#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace ligeia {

namespace gpu {
struct Call;
struct Stage;
}  // namespace gpu

/// The CPU's counterpart of a CUDA graph. It records the tensor operations of one call, autograd's
/// backward pass included, and repeats them for new inputs as SIMD loops over one reused buffer.
/// On a few thousand elements, LibTorch's dispatch and allocation cost far more than the
/// arithmetic. Whatever does not depend on the input is computed once; an operation that has no
/// loop here is passed to LibTorch.
///
/// One Replay serves one thread at a time.
class Replay {
 public:
  /// Maps a float64 CPU vector to another. No branch or shape in it may depend on a value.
  using Function = std::function<at::Tensor(const at::Tensor&)>;
  /// Reads `inputs` and fills `outputs`, all float64, through their data pointers.
  using Kernel = std::function<void(at::TensorList inputs, at::TensorList outputs)>;
  /// What a GpuReplay runs in its place.
  using GpuKernel = std::function<gpu::Stage(const gpu::Call&)>;

  /// Records `function` at `example`. Throws std::logic_error if it calls item() on a value that
  /// depends on the input.
  Replay(const Function& function, std::span<const double> example);
  ~Replay();
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;

  /// The function's value at `input`, valid until the next call.
  std::span<const double> operator()(std::span<const double> input);

  /// Runs `kernel` now, and as part of any recording that this thread is making.
  static void call(const Kernel& kernel, at::TensorList inputs, at::TensorList outputs,
                   const GpuKernel& gpu_kernel = {});

 private:
  struct Program;
  std::unique_ptr<Program> program_;
};

}  // namespace ligeia
