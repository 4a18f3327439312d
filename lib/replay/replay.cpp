#include "ligeia/core/replay.hpp"

#include <ATen/ATen.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <stdexcept>

#include "ligeia/core/parallel.hpp"
#include "lowering.hpp"
#include "recording.hpp"

namespace ligeia {
namespace {

using replay::Operation;
using Storage = const c10::StorageImpl*;
using StorageSet = std::set<Storage>;

Storage storage_of(const at::Tensor& tensor) { return tensor.storage().unsafeGetStorageImpl(); }

bool any_in(const std::vector<at::Tensor>& tensors, const StorageSet& set) {
  return std::ranges::any_of(tensors, [&](const auto& t) { return set.contains(storage_of(t)); });
}

/// The storages whose content depends on the input or changes during a call.
StorageSet find_varying(const std::vector<Operation>& operations, const at::Tensor& input) {
  StorageSet varying{storage_of(input)};
  for (const Operation& operation : operations) {
    if (operation.in_place) varying.insert(storage_of(operation.outputs.at(0)));
  }
  for (const Operation& operation : operations) {
    if (!any_in(replay::tensors_in(operation.arguments), varying)) continue;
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
    for (const auto& input : replay::tensors_in(operation.arguments))
      needed.insert(storage_of(input));
    kept.push_back(operation);
  }
  std::ranges::reverse(kept);
  return kept;
}

/// Places varying storages in one float64 buffer. A slot is reused as soon as its value has been
/// read for the last time, which keeps the working set in cache.
class Arena {
 public:
  Arena(const std::vector<Operation>& operations, const StorageSet& varying,
        const at::Tensor& input, const at::Tensor& result) {
    std::vector<std::vector<at::Tensor>> uses{{input}};
    for (const Operation& operation : operations) {
      auto& used = uses.emplace_back(replay::tensors_in(operation.arguments));
      used.insert(used.end(), operation.outputs.begin(), operation.outputs.end());
    }
    uses.push_back({result});
    std::map<Storage, const at::Tensor*> last_use;
    for (auto& used : uses) {
      std::erase_if(used, [&](const auto& t) { return !varying.contains(storage_of(t)); });
      for (const at::Tensor& tensor : used) last_use[storage_of(tensor)] = &tensor;
    }

    std::int64_t size = 0;
    std::map<std::int64_t, std::vector<std::int64_t>> free_by_length;
    for (const auto& used : uses) {
      for (const at::Tensor& tensor : used) {
        if (offsets_.contains(storage_of(tensor))) continue;
        auto& free = free_by_length[slot_length(tensor)];
        if (free.empty()) free.push_back(std::exchange(size, size + slot_length(tensor)));
        offsets_[storage_of(tensor)] = free.back();
        free.pop_back();
      }
      for (const at::Tensor& tensor : used) {
        if (last_use[storage_of(tensor)] != &tensor) continue;
        free_by_length[slot_length(tensor)].push_back(offsets_[storage_of(tensor)]);
      }
    }
    buffer_ = at::zeros({size}, at::kDouble);
  }

  /// The float64 tensor that stands for a recorded one.
  at::Tensor operator()(const at::Tensor& tensor) const {
    const auto slot = offsets_.find(storage_of(tensor));
    if (slot == offsets_.end()) return tensor.to(at::kDouble);
    return buffer_.as_strided(tensor.sizes(), tensor.strides(),
                              slot->second + tensor.storage_offset());
  }

 private:
  /// Whole cache lines.
  static std::int64_t slot_length(const at::Tensor& tensor) {
    return static_cast<std::int64_t>(tensor.storage().nbytes() / tensor.itemsize() + 7) / 8 * 8;
  }

  std::map<Storage, std::int64_t> offsets_;
  at::Tensor buffer_;
};

/// Performs an operation for which there is no loop, by its kernel or by LibTorch.
std::function<void()> delegate(const Operation& operation, const replay::TensorMap& place) {
  const std::vector<c10::IValue> arguments = replay::map_tensors(operation.arguments, place);
  std::vector<at::Tensor> outputs;
  std::ranges::transform(operation.outputs, std::back_inserter(outputs), place);
  if (!operation.handle) {
    return [kernel = operation.kernel, inputs = replay::tensors_in(arguments), outputs] {
      kernel(inputs, outputs);
    };
  }
  std::vector<at::ScalarType> types;
  for (const auto& input : replay::tensors_in(operation.arguments))
    types.push_back(input.scalar_type());
  return [handle = *operation.handle, arguments, types, outputs] {
    auto type = types.begin();
    auto stack = replay::map_tensors(arguments, [&](const at::Tensor& t) { return t.to(*type++); });
    handle.callBoxed(stack);
    const std::vector<at::Tensor> results = replay::tensors_in(stack);
    for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i].copy_(results[i]);
  };
}

}  // namespace

struct Replay::Program {
  /// Rows, then one delegated operation (none in the last stage).
  struct Stage {
    std::vector<replay::Row> rows;
    std::function<void()> delegated;
  };
  std::vector<Stage> stages{1};
  std::vector<at::Tensor> operands;
  at::Tensor input;
  at::Tensor result;
};

Replay::Replay(const Function& function, std::span<const double> example)
    : program_(std::make_unique<Program>()) {
  const at::Tensor input = at::tensor(at::ArrayRef(example.data(), example.size()), at::kDouble);
  at::Tensor result;
  const std::vector<Operation> recorded =
      replay::record([&] { result = function(input.detach()).detach().contiguous(); });
  const StorageSet varying = find_varying(recorded, input);
  const std::vector<Operation> operations = prune(recorded, varying, result);
  const replay::TensorMap place = Arena(operations, varying, input, result);

  for (const Operation& operation : operations) {
    Program::Stage& stage = program_->stages.back();
    if (const auto lowered = replay::lower(operation, place)) {
      std::ranges::copy(lowered->rows, std::back_inserter(stage.rows));
      std::ranges::copy(lowered->operands, std::back_inserter(program_->operands));
    } else {
      stage.delegated = delegate(operation, place);
      program_->stages.emplace_back();
    }
  }
  program_->input = place(input);
  program_->result = place(result);
}

Replay::~Replay() = default;

std::span<const double> Replay::operator()(std::span<const double> input) {
  TORCH_CHECK(std::ssize(input) == program_->input.numel(), "Replay: the input has ", input.size(),
              " values, but the example had ", program_->input.numel());
  const FlushDenormals flush;
  const at::AutoDispatchBelowADInplaceOrView no_autograd;
  std::ranges::copy(input, program_->input.data_ptr<double>());
  for (const Program::Stage& stage : program_->stages) {
    for (const replay::Row& row : stage.rows) row.loop(row);
    if (stage.delegated) stage.delegated();
  }
  return {program_->result.const_data_ptr<double>(),
          static_cast<std::size_t>(program_->result.numel())};
}

}  // namespace ligeia
