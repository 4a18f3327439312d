#include "trace.hpp"

#include <ATen/ATen.h>

#include <algorithm>
#include <ranges>
#include <stdexcept>

namespace ligeia::replay {
namespace {

using StorageSet = std::set<Storage>;

bool any_in(const std::vector<at::Tensor>& tensors, const StorageSet& set) {
  return std::ranges::any_of(tensors, [&](const auto& t) { return set.contains(storage_of(t)); });
}

StorageSet find_varying(const std::vector<Operation>& operations, const at::Tensor& input) {
  StorageSet varying{storage_of(input)};
  for (const Operation& operation : operations) {
    if (operation.in_place) varying.insert(storage_of(operation.outputs.at(0)));
  }
  for (const Operation& operation : operations) {
    if (!any_in(tensors_in(operation.arguments), varying)) continue;
    if (operation.handle && operation.outputs.empty()) {
      throw std::logic_error("Replay: " + operation.handle->schema().name() +
                             " reads a value that depends on the input; use a mask instead");
    }
    for (const at::Tensor& output : operation.outputs) varying.insert(storage_of(output));
  }
  return varying;
}

/// The operations that must run again to bring `result` up to date.
std::vector<Operation> prune(const std::vector<Operation>& operations, const StorageSet& varying,
                             const at::Tensor& result) {
  StorageSet needed{storage_of(result)};
  std::vector<Operation> kept;
  for (const Operation& operation : std::views::reverse(operations)) {
    if (!any_in(operation.outputs, needed) || !any_in(operation.outputs, varying)) continue;
    for (const auto& input : tensors_in(operation.arguments)) needed.insert(storage_of(input));
    kept.push_back(operation);
  }
  std::ranges::reverse(kept);
  return kept;
}

}  // namespace

Trace::Trace(const Replay::Function& function, std::span<const double> example)
    : input(at::tensor(at::ArrayRef(example.data(), example.size()), at::kDouble)) {
  recorded_ = record([&] { result = function(input.detach()).detach().contiguous(); });
  varying_ = find_varying(recorded_, input);
  operations = prune(recorded_, varying_, result);
}

std::function<void()> delegate(const Operation& operation, const TensorMap& place) {
  const std::vector<c10::IValue> arguments = map_tensors(operation.arguments, place);
  std::vector<at::Tensor> outputs;
  std::ranges::transform(operation.outputs, std::back_inserter(outputs), place);
  if (!operation.handle) {
    return [kernel = operation.kernel, inputs = tensors_in(arguments), outputs] {
      kernel(inputs, outputs);
    };
  }
  std::vector<at::ScalarType> types;
  for (const auto& input : tensors_in(operation.arguments)) types.push_back(input.scalar_type());
  return [handle = *operation.handle, arguments, types, outputs] {
    const at::AutoDispatchBelowADInplaceOrView no_autograd;
    auto type = types.begin();
    auto stack = map_tensors(arguments, [&](const at::Tensor& t) { return t.to(*type++); });
    handle.callBoxed(stack);
    const std::vector<at::Tensor> results = tensors_in(stack);
    for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i].copy_(results[i]);
  };
}

}  // namespace ligeia::replay
