#pragma once

#include <set>
#include <vector>

#include "recording.hpp"

namespace ligeia::replay {

using Storage = const c10::StorageImpl*;

inline Storage storage_of(const at::Tensor& tensor) {
  return tensor.storage().unsafeGetStorageImpl();
}

/// One call of a function, cut down to what must run again for a new input.
class Trace {
 public:
  /// Throws std::logic_error if `function` reads a value that depends on the input.
  Trace(const Replay::Function& function, std::span<const double> example);

  /// Whether a tensor's content depends on the input or changes during a call.
  [[nodiscard]] bool varies(const at::Tensor& tensor) const {
    return varying_.contains(storage_of(tensor));
  }

  at::Tensor input;
  at::Tensor result;
  std::vector<Operation> operations;

 private:
  /// Keeps every storage alive, so that no later tensor is taken for one of them.
  std::vector<Operation> recorded_;
  std::set<Storage> varying_;
};

/// Performs an operation by its kernel or by LibTorch. `place` gives the float64 tensor that stands
/// for a recorded one.
std::function<void()> delegate(const Operation& operation, const TensorMap& place);

}  // namespace ligeia::replay
