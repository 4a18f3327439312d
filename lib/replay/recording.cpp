#include "recording.hpp"

#include <ATen/ATen.h>
#include <torch/library.h>

#include <algorithm>
#include <set>

namespace ligeia {
namespace replay {
namespace {

/// The one key between autograd and the back ends for which LibTorch registers nothing.
constexpr c10::DispatchKey kRecordingKey = c10::DispatchKey::Fake;

thread_local std::vector<Operation>* current_recording = nullptr;

/// The same memory, with a shape that later in-place views cannot change.
at::Tensor snapshot(const at::Tensor& tensor) { return tensor.tensor_data(); }

bool reads_only_shapes(const std::string& name) {
  static const std::set<std::string> names{"aten::zeros_like", "aten::ones_like", "aten::full_like",
                                           "aten::new_zeros",  "aten::new_ones",  "aten::new_full"};
  return names.contains(name);
}

bool is_view(const Operation& operation) {
  const std::vector<at::Tensor> inputs = tensors_in(operation.arguments);
  return !operation.in_place && !operation.outputs.empty() &&
         std::ranges::any_of(
             inputs, [&](const at::Tensor& in) { return in.is_alias_of(operation.outputs[0]); });
}

void record_call(const c10::OperatorHandle& handle, torch::jit::Stack* stack) {
  const c10::impl::ExcludeDispatchKeyGuard unrecorded(kRecordingKey);
  const c10::FunctionSchema& schema = handle.schema();
  const auto top = [&](std::size_t count) {
    return map_tensors(torch::jit::last(*stack, count).vec(), snapshot);
  };
  Operation operation{.handle = handle,
                      .arguments = top(schema.arguments().size()),
                      .in_place = schema.is_mutable()};
  handle.callBoxed(stack);
  operation.outputs = tensors_in(top(schema.returns().size()));

  const bool only_allocates = schema.name().contains("empty");
  if (only_allocates || is_view(operation) || handle.hasTag(at::Tag::inplace_view)) return;
  if (reads_only_shapes(schema.name())) {
    operation.handle = c10::Dispatcher::singleton().findSchemaOrThrow("aten::clone", "");
    operation.arguments = {operation.outputs[0].clone(), c10::IValue()};
  }
  current_recording->push_back(std::move(operation));
}

TORCH_LIBRARY_IMPL(_, Fake, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<&record_call>());
}

}  // namespace

std::string Operation::name() const {
  std::string name = handle ? handle->schema().name() : "a kernel";
  if (name.ends_with('_')) name.pop_back();
  return name.substr(name.rfind(':') + 1);
}

std::vector<c10::IValue> map_tensors(const std::vector<c10::IValue>& arguments,
                                     const TensorMap& map) {
  const auto mapped = [&](const c10::IValue& value) {
    return value.isTensor() && value.toTensor().defined() ? map(value.toTensor()) : value;
  };
  std::vector<c10::IValue> result;
  result.reserve(arguments.size());
  for (const c10::IValue& argument : arguments) {
    if (!argument.isList()) {
      result.push_back(mapped(argument));
      continue;
    }
    c10::impl::GenericList list(argument.toList().elementType());
    for (const c10::IValue& item : argument.toListRef()) list.push_back(mapped(item));
    result.emplace_back(std::move(list));
  }
  return result;
}

std::vector<at::Tensor> tensors_in(const std::vector<c10::IValue>& arguments) {
  std::vector<at::Tensor> tensors;
  map_tensors(arguments, [&](const at::Tensor& tensor) { return tensors.emplace_back(tensor); });
  return tensors;
}

std::vector<Operation> record(const std::function<void()>& action) {
  std::vector<Operation> operations;
  current_recording = &operations;
  const c10::impl::IncludeDispatchKeyGuard recording(kRecordingKey);
  action();
  return operations;
}

}  // namespace replay

void Replay::call(const Kernel& kernel, at::TensorList inputs, at::TensorList outputs,
                  const GpuKernel& gpu_kernel) {
  const bool recording = c10::impl::tls_is_dispatch_key_included(replay::kRecordingKey) &&
                         !c10::impl::tls_is_dispatch_key_excluded(replay::kRecordingKey);
  const c10::impl::ExcludeDispatchKeyGuard unrecorded(replay::kRecordingKey);
  kernel(inputs, outputs);
  if (!recording) return;
  replay::current_recording->push_back(
      {.kernel = kernel,
       .gpu_kernel = gpu_kernel,
       .arguments = replay::map_tensors(std::vector<c10::IValue>(inputs.begin(), inputs.end()),
                                        replay::snapshot),
       .outputs = outputs.vec()});
}

}  // namespace ligeia
