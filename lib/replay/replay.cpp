#include "ligeia/core/replay.hpp"

#include <ATen/ATen.h>

#include <algorithm>
#include <map>

#include "ligeia/core/parallel.hpp"
#include "loops.hpp"
#include "lowering.hpp"
#include "trace.hpp"

namespace ligeia {
namespace {

using replay::Operation;
using replay::Row;
using replay::Step;
using replay::Storage;
using replay::storage_of;

/// Beyond this, LibTorch's strided loops are the faster.
constexpr std::int64_t kMaxRows = 256;

/// The first dimension from which every tensor is either adjacent values or one repeated value.
std::int64_t first_row_dimension(const std::vector<at::Tensor>& tensors) {
  const at::IntArrayRef sizes = tensors[0].sizes();
  std::int64_t first = std::ssize(sizes);
  std::int64_t length = 1;
  std::vector<bool> repeats(tensors.size());
  for (; first > 0; length *= sizes[--first]) {
    if (sizes[first - 1] == 1) continue;
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      const std::int64_t stride = tensors[i].stride(first - 1);
      if (length == 1) repeats[i] = stride == 0;
      if (stride != (repeats[i] ? 0 : length)) return first;
    }
  }
  return first;
}

bool repeats_along_row(const at::Tensor& tensor, std::int64_t first) {
  for (std::int64_t d = first; d < tensor.dim(); ++d) {
    if (tensor.size(d) > 1) return tensor.stride(d) == 0;
  }
  return false;
}

/// Appends the rows that perform a step, unless it returns false.
bool append_rows(const Step& step, std::vector<Row>& rows) {
  std::vector<at::Tensor> tensors{step.output};
  std::ranges::copy(step.inputs, std::back_inserter(tensors));
  const std::int64_t first = first_row_dimension(tensors);
  const std::int64_t count = c10::multiply_integers(step.output.sizes().slice(0, first));
  const bool folds = repeats_along_row(step.output, first);
  if (count > kMaxRows || (folds && repeats_along_row(step.inputs[0], first))) return false;
  for (std::int64_t index = 0; index < count; ++index) {
    const auto start = [&](const at::Tensor& tensor) {
      return tensor.data_ptr<double>() + replay::row_offset(tensor, first, index);
    };
    Row row{.loop = replay::loops().at(folds ? "fold_" + step.formula : step.formula).run,
            .size = static_cast<std::size_t>(step.output.numel() / count),
            .output = start(step.output)};
    for (std::size_t i = 0; i < step.inputs.size(); ++i) {
      row.inputs[i] = start(step.inputs[i]);
      row.repeats[i] = repeats_along_row(step.inputs[i], first);
    }
    rows.push_back(row);
  }
  return true;
}

/// Places varying storages in one float64 buffer. A slot is reused as soon as its value has been
/// read for the last time, which keeps the working set in cache.
class Arena {
 public:
  explicit Arena(const replay::Trace& trace) {
    std::vector<std::vector<at::Tensor>> uses{{trace.input}};
    for (const Operation& operation : trace.operations) {
      auto& used = uses.emplace_back(replay::tensors_in(operation.arguments));
      used.insert(used.end(), operation.outputs.begin(), operation.outputs.end());
    }
    uses.push_back({trace.result});
    std::map<Storage, const at::Tensor*> last_use;
    for (auto& used : uses) {
      std::erase_if(used, [&](const auto& t) { return !trace.varies(t); });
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

}  // namespace

struct Replay::Program {
  /// Rows, then one delegated operation (none in the last stage).
  struct Stage {
    std::vector<replay::Row> rows;
    std::function<void()> delegated;
  };
  std::vector<Stage> stages{1};
  std::vector<Step> steps;  ///< Own what the rows point to.
  at::Tensor input;
  at::Tensor result;
};

Replay::Replay(const Function& function, std::span<const double> example)
    : program_(std::make_unique<Program>()) {
  const replay::Trace trace(function, example);
  const replay::TensorMap place = Arena(trace);
  for (const Operation& operation : trace.operations) {
    Program::Stage& stage = program_->stages.back();
    const auto steps = replay::lower(operation, place);
    std::vector<Row> rows;
    if (steps && std::ranges::all_of(*steps, [&](const Step& s) { return append_rows(s, rows); })) {
      std::ranges::copy(rows, std::back_inserter(stage.rows));
      std::ranges::copy(*steps, std::back_inserter(program_->steps));
    } else {
      stage.delegated = replay::delegate(operation, place);
      program_->stages.emplace_back();
    }
  }
  program_->input = place(trace.input);
  program_->result = place(trace.result);
}

Replay::~Replay() = default;

std::span<const double> Replay::operator()(std::span<const double> input) {
  TORCH_CHECK(std::ssize(input) == program_->input.numel(), "Replay: the input has ", input.size(),
              " values, but the example had ", program_->input.numel());
  const FlushDenormals flush;

  std::ranges::copy(input, program_->input.data_ptr<double>());
  for (const Program::Stage& stage : program_->stages) {
    for (const replay::Row& row : stage.rows) row.loop(row);
    if (stage.delegated) stage.delegated();
  }
  return {program_->result.const_data_ptr<double>(),
          static_cast<std::size_t>(program_->result.numel())};
}

}  // namespace ligeia
