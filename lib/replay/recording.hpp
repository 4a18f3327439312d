#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include <optional>
#include <vector>

#include "ligeia/core/replay.hpp"

namespace ligeia::replay {

/// One recorded call that wrote to memory. Views leave no record: they share their base's storage.
struct Operation {
  std::optional<c10::OperatorHandle> handle;  ///< Absent for a Replay::Kernel.
  Replay::Kernel kernel;
  Replay::GpuKernel gpu_kernel;
  std::vector<c10::IValue> arguments;
  std::vector<at::Tensor> outputs;
  bool in_place = false;

  /// The operator's name, with no namespace and no mark of working in place.
  [[nodiscard]] std::string name() const;
};

using TensorMap = std::function<at::Tensor(const at::Tensor&)>;

/// `arguments` with each defined tensor, also inside lists, replaced by `map` of it.
std::vector<c10::IValue> map_tensors(const std::vector<c10::IValue>& arguments,
                                     const TensorMap& map);

/// The defined tensors among `arguments`, in order.
std::vector<at::Tensor> tensors_in(const std::vector<c10::IValue>& arguments);

/// The operations that `action` performs on this thread, as seen below autograd.
std::vector<Operation> record(const std::function<void()>& action);

}  // namespace ligeia::replay
