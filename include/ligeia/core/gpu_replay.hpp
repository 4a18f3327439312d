#pragma once

#include <Eigen/Core>
#include <memory>
#include <string>
#include <vector>

#include "ligeia/core/gpu.hpp"
#include "ligeia/core/replay.hpp"

namespace ligeia {

/// Replay on a GPU. It records one call on the CPU, compiles its tensor operations into a few
/// kernels, and runs them for a batch of inputs as one CUDA graph. A result depends on its own
/// input alone, to the last bit.
///
/// One GpuReplay serves one thread at a time.
class GpuReplay {
 public:
  /// Throws InputError if the card has too little memory.
  GpuReplay(std::shared_ptr<Gpu> gpu, const Replay::Function& function,
            std::span<const double> example);
  ~GpuReplay();
  GpuReplay(const GpuReplay&) = delete;
  GpuReplay& operator=(const GpuReplay&) = delete;

  /// The function's value at each column of `inputs`, as columns.
  Eigen::MatrixXd operator()(const Eigen::MatrixXd& inputs);

  /// The operators for which there is no GPU code. Each costs a round trip to LibTorch on the CPU.
  [[nodiscard]] const std::vector<std::string>& left_to_cpu() const;

 private:
  class Program;
  std::unique_ptr<Program> program_;
};

}  // namespace ligeia
