#include "translation.hpp"

#include <ATen/ATen.h>

#include <algorithm>
#include <map>

#include "replay/lowering.hpp"

namespace ligeia::gpu {
namespace {

using at::Tensor;
using replay::Operation;
using replay::Step;
using Id = Node::Id;
using Part = Expressions::Part;

/// A row up to this length becomes scalars, which need no barriers.
constexpr std::int64_t kShortRow = 16;
/// Each row is code of its own, so an operation with more is left to the CPU.
constexpr std::int64_t kMaxRows = 512;

/// All of a tensor's storage.
Tensor whole(const Tensor& tensor) {
  return tensor.as_strided(
      {static_cast<std::int64_t>(tensor.storage().nbytes() / tensor.itemsize())}, {1}, 0);
}

/// Views of each run of `length` along the last dimension, which is 1 or that dimension's size.
std::vector<Tensor> rows_of(const Tensor& tensor, std::int64_t length) {
  std::vector<Tensor> rows;
  rows.reserve(tensor.numel() / length);
  const std::int64_t outer = tensor.dim() - (length > 1 ? 1 : 0);
  for (std::int64_t row = 0; row < tensor.numel() / length; ++row) {
    rows.push_back(
        tensor.as_strided({length}, {length > 1 ? tensor.stride(-1) : 1},
                          tensor.storage_offset() + replay::row_offset(tensor, outer, row)));
  }
  return rows;
}

bool has_rows(const Tensor& tensor) {
  return tensor.dim() > 0 && (tensor.size(-1) == 1 || tensor.stride(-1) <= 1);
}

std::int64_t row_length(const Step& step) {
  const bool rows = has_rows(step.output) && std::ranges::all_of(step.inputs, has_rows);
  return rows && step.output.size(-1) > kShortRow ? step.output.size(-1) : 1;
}

class Translator {
 public:
  explicit Translator(const replay::Trace& trace) : trace_(trace), nodes_(result_.expressions) {}

  Translation run() && {
    result_.input = reserve(trace_.input);
    receive(trace_.input, result_.input.place);
    for (const Operation& operation : trace_.operations) {
      if (operation.gpu_kernel) {
        call_kernel(operation);
      } else if (!fill(operation) && !along_rows(operation) && !element_wise(operation)) {
        call_cpu(operation);
      }
    }
    result_.result = reserve(trace_.result);
    send(trace_.result, result_.result.place);
    return std::move(result_);
  }

 private:
  /// What a storage holds, by the first index of each part.
  using Contents = std::map<std::int64_t, Part>;

  /// Makes a part start at `index`.
  static Contents::iterator cut(Contents& contents, std::int64_t index) {
    const auto before = std::prev(contents.upper_bound(index));
    if (before->first == index) return before;
    Part& part = before->second;
    const std::int64_t kept = index - before->first;
    const Part rest{part.row, part.first + kept, std::exchange(part.length, kept) - kept};
    return contents.emplace(index, rest).first;
  }

  Contents& contents_of(const Tensor& tensor) {
    const Part unwritten{nodes_.constant(0), 0, whole(tensor).numel() + 1};
    return contents_.try_emplace(replay::storage_of(tensor), Contents{{0, unwritten}})
        .first->second;
  }

  /// Of a contiguous tensor.
  std::vector<Part> parts_of(const Tensor& tensor) {
    if (!trace_.varies(tensor)) {
      const Tensor values = tensor.to(at::kDouble);
      const std::span all(values.const_data_ptr<double>(), values.numel());
      return {{nodes_.constant(all), 0, values.numel()}};
    }
    // A copy is cut, so that one value's reader does not split a row for all that follow.
    Contents contents = contents_of(tensor);
    const auto first = cut(contents, tensor.storage_offset());
    const auto end = cut(contents, tensor.storage_offset() + tensor.numel());
    std::vector<Part> parts;
    for (auto entry = first; entry != end; ++entry) parts.push_back(entry->second);
    return parts;
  }

  Id read(const Tensor& row) { return nodes_.join(parts_of(row.stride(0) == 0 ? row[0] : row)); }

  void write(const Tensor& tensor, Id row) {
    Contents& contents = contents_of(tensor);
    const auto first = cut(contents, tensor.storage_offset());
    contents.erase(first, cut(contents, tensor.storage_offset() + tensor.numel()));
    contents[tensor.storage_offset()] = {row, 0, tensor.numel()};
  }

  Region reserve(const Tensor& tensor) {
    return {nodes_.places.reserve(tensor.numel()), tensor.numel()};
  }

  void send(const Tensor& tensor, std::int64_t place) {
    for (const Part& part : parts_of(tensor)) {
      nodes_.demand(nodes_.join({&part, 1}), part.length, place);
      place += part.length;
    }
  }

  void receive(const Tensor& tensor, std::int64_t place) {
    write(tensor, nodes_.given(place, tensor.numel(), static_cast<int>(result_.interludes.size())));
  }

  void take(const Step& step) {
    const std::int64_t length = row_length(step);
    const std::vector<Tensor> outputs = rows_of(step.output, length);
    std::vector<std::vector<Tensor>> inputs;
    inputs.reserve(step.inputs.size());
    for (const Tensor& input : step.inputs) inputs.push_back(rows_of(input, length));
    for (std::size_t row = 0; row < outputs.size(); ++row) {
      std::vector<Id> operands;
      operands.reserve(inputs.size());
      for (const auto& input : inputs) operands.push_back(read(input[row]));
      const bool folds = outputs[row].stride(0) == 0;
      if (folds) operands[0] = nodes_.fold(step.formula, operands[0], length);
      write(folds ? outputs[row][0] : outputs[row], nodes_.apply(step.formula, operands));
    }
  }

  bool element_wise(const Operation& operation) {
    const auto steps = replay::lower(operation, std::identity());
    const auto fits = [](const Step& step) {
      return step.output.numel() / row_length(step) <= kMaxRows;
    };
    if (!steps || !std::ranges::all_of(*steps, fits)) return false;
    for (const Step& step : *steps) take(step);
    return true;
  }

  /// An operation such as zeros(), whose output is changed in place later.
  bool fill(const Operation& operation) {
    const auto varies = [&](const Tensor& tensor) { return trace_.varies(tensor); };
    if (operation.outputs.size() != 1 || !operation.outputs[0].is_contiguous() ||
        std::ranges::any_of(replay::tensors_in(operation.arguments), varies)) {
      return false;
    }
    const Tensor values = at::empty(operation.outputs[0].sizes(), at::kDouble);
    replay::delegate(operation, [&](const Tensor& t) { return varies(t) ? values : t; })();
    if (!element_wise(operation)) write(operation.outputs[0], read(values.flatten()));
    return true;
  }

  /// The operators that look along the last dimension, if they do so in the plain way.
  bool along_rows(const Operation& operation) {
    if (!operation.handle || operation.outputs.size() != 1) return false;
    const std::string name = operation.name();
    const std::vector<c10::IValue>& arguments = operation.arguments;
    const Tensor& output = operation.outputs[0];
    const std::vector<Tensor> inputs = replay::tensors_in(arguments);
    const auto alike = [&](const Tensor& tensor) {
      return has_rows(tensor) && tensor.numel() > 0 && tensor.dim() == output.dim() &&
             tensor.sizes().slice(0, tensor.dim() - 1) == output.sizes().slice(0, output.dim() - 1);
    };
    if (!alike(output) || !std::ranges::all_of(inputs, alike) ||
        output.numel() / output.size(-1) > kMaxRows) {
      return false;
    }
    const auto is_last = [&](std::int64_t dim) { return dim == -1 || dim == output.dim() - 1; };
    std::function<Id(const std::vector<Part>&)> formula;
    if (name == "cumsum" && is_last(arguments[1].toInt()) && output.scalar_type() == at::kDouble) {
      formula = [&](const auto& in) { return nodes_.cumsum(in[0]); };
    } else if (name == "flip" && arguments[1].toIntVector().size() == 1 &&
               is_last(arguments[1].toIntVector()[0])) {
      formula = [&](const auto& in) { return nodes_.flip(in[0]); };
    } else if (name == "gather" && is_last(arguments[1].toInt())) {
      formula = [&](const auto& in) { return nodes_.gather(in[0], in[1].row); };
    } else if (name == "searchsorted" && inputs.size() == 2 && !arguments[3].toBool() &&
               arguments[4].isNone()) {
      formula = [&](const auto& in) { return nodes_.searchsorted(in[0], in[1].row); };
    } else if (name == "scatter_add" && is_last(arguments[1].toInt())) {
      formula = [&](const auto& in) {
        return nodes_.apply("plus", {in[0].row, nodes_.scatter_add(in[1], in[2], in[0].length)});
      };
    } else {
      return false;
    }
    const std::vector<Tensor> outputs = rows_of(output, output.size(-1));
    for (std::size_t row = 0; row < outputs.size(); ++row) {
      std::vector<Part> parts;
      parts.reserve(inputs.size());
      for (const Tensor& input : inputs) {
        parts.push_back({read(rows_of(input, input.size(-1))[row]), 0, input.size(-1)});
      }
      write(outputs[row], formula(parts));
    }
    return true;
  }

  void call_kernel(const Operation& operation) {
    Call call{.places = &nodes_.places};
    for (const Tensor& input : replay::tensors_in(operation.arguments)) {
      send(input, call.inputs.emplace_back(reserve(input).place, input.sizes().vec()).place);
    }
    for (const Tensor& output : operation.outputs) {
      call.outputs.emplace_back(reserve(output).place, output.sizes().vec());
    }
    result_.interludes.push_back({.stage = operation.gpu_kernel(call)});
    for (std::size_t i = 0; i < call.outputs.size(); ++i) {
      receive(operation.outputs[i], call.outputs[i].place);
    }
  }

  /// The storages that the operation touches travel to the CPU and back, side by side.
  void call_cpu(const Operation& operation) {
    std::vector<Tensor> touched = replay::tensors_in(operation.arguments);
    const std::size_t inputs = touched.size();
    std::ranges::copy(operation.outputs, std::back_inserter(touched));
    std::map<replay::Storage, std::int64_t> offsets;
    std::int64_t length = 0;
    for (const Tensor& tensor : touched) {
      if (trace_.varies(tensor) && offsets.try_emplace(replay::storage_of(tensor), length).second) {
        length += whole(tensor).numel();
      }
    }
    const Tensor buffer = at::empty({length}, at::kDouble);
    const Region region = reserve(buffer);
    const auto offset = [&](const Tensor& tensor) { return offsets[replay::storage_of(tensor)]; };
    for (const Tensor& input : std::span(touched).first(inputs)) {
      if (trace_.varies(input)) send(whole(input), region.place + offset(input));
    }
    const auto run = replay::delegate(operation, [&](const Tensor& t) {
      if (!trace_.varies(t)) return t.to(at::kDouble);
      return buffer.as_strided(t.sizes(), t.strides(), offset(t) + t.storage_offset());
    });
    result_.interludes.push_back({.name = operation.name(),
                                  .region = region,
                                  .on_cpu = [buffer, run](std::span<double> values) {
                                    std::ranges::copy(values, buffer.data_ptr<double>());
                                    run();
                                    std::copy_n(buffer.data_ptr<double>(), values.size(),
                                                values.begin());
                                  }});
    for (const Tensor& output : operation.outputs) {
      receive(whole(output), region.place + offset(output));
    }
  }

  const replay::Trace& trace_;
  Translation result_;
  Expressions& nodes_;
  std::map<replay::Storage, Contents> contents_;
};

}  // namespace

Translation translate(const replay::Trace& trace) { return Translator(trace).run(); }

}  // namespace ligeia::gpu
