#pragma once

#include <c10/core/Device.h>

#include <functional>

namespace ligeia {

/// `step` as a function to call many times. On a GPU, later calls replay a CUDA graph, so the step
/// must do the same tensor operations on the same memory each time.
std::function<void()> repeated(std::function<void()> step, const c10::Device& device);

}  // namespace ligeia
