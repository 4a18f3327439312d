#include "lowering.hpp"

#include <ATen/ATen.h>

#include <algorithm>
#include <limits>
#include <set>

namespace ligeia::replay {
namespace {

/// Beyond this, LibTorch's strided loops are the faster.
constexpr std::int64_t kMaxRows = 256;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

at::Tensor number(double value) { return at::scalar_tensor(value, at::kDouble); }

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

class Lowering {
 public:
  Lowering(const Operation& operation, const TensorMap& place)
      : arguments_(map_tensors(operation.arguments, place)), output_(place(operation.outputs[0])) {}

  std::optional<LoweredOperation> run(const std::string& name) {
    const bool done = [&] {
      if (name == "sum") return reduce("plus", 0);
      if (name == "amax") return reduce("maximum", -kInfinity);
      if (name == "amin") return reduce("minimum", kInfinity);
      if (name == "cat" || name == "stack") return join(name == "stack");
      if (name == "select_backward") return embed(output_.select(integer(2), integer(3)));
      if (name == "slice_backward") {
        return embed(output_.slice(integer(2), integer(3), integer(4), integer(5)));
      }
      if (name == "pow") return power();
      return element_wise(name);
    }();
    return done ? std::optional(std::move(result_)) : std::nullopt;
  }

 private:
  [[nodiscard]] std::int64_t integer(std::size_t i) const { return arguments_[i].toInt(); }

  /// Appends the rows of output = loop(inputs), broadcast to the output's shape.
  bool emit(const std::string& loop, const at::Tensor& output,
            const std::vector<at::Tensor>& inputs) {
    std::vector<at::Tensor> tensors{output};
    for (const at::Tensor& input : inputs) tensors.push_back(input.expand_as(output));
    const std::int64_t first = first_row_dimension(tensors);
    const std::int64_t rows = c10::multiply_integers(output.sizes().slice(0, first));
    if (rows > kMaxRows || output.numel() == 0) return false;

    // An output that repeats along the row is a reduction's, and also the loop's last input.
    const bool folds = repeats_along_row(output, first);
    if (folds && repeats_along_row(tensors[1], first)) return false;
    for (std::int64_t index = 0; index < rows; ++index) {
      const auto start = [&](const at::Tensor& tensor) {
        auto* address = tensor.data_ptr<double>();
        for (std::int64_t d = first - 1, rest = index; d >= 0; rest /= output.size(d--)) {
          address += rest % output.size(d) * tensor.stride(d);
        }
        return address;
      };
      Row row{.loop = loops().at(folds ? "fold_" + loop : loop).run,
              .size = static_cast<std::size_t>(output.numel() / rows),
              .output = start(output)};
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        row.inputs[i] = start(tensors[i + 1]);
        row.repeats[i] = repeats_along_row(tensors[i + 1], first);
      }
      result_.rows.push_back(row);
    }
    result_.operands.insert(result_.operands.end(), tensors.begin(), tensors.end());
    return true;
  }

  bool element_wise(const std::string& name) {
    const auto loop = loops().find(name);
    const bool rounds = name == "div" && arguments_.size() > 2;
    if (loop == loops().end() || rounds || arguments_.size() < loop->second.operands) return false;
    std::vector<at::Tensor> inputs;
    for (std::size_t i = 0; i < loop->second.operands; ++i) {
      const c10::IValue& argument = arguments_[i];
      if (!argument.isTensor() && !argument.isScalar()) return false;
      inputs.push_back(argument.isTensor() ? argument.toTensor()
                                           : number(argument.toScalar().toDouble()));
    }
    return emit(name, output_, inputs);
  }

  bool power() {
    const double exponent = arguments_[1].isScalar() ? arguments_[1].toScalar().toDouble() : 0;
    return (exponent == 1 || exponent == 2) &&
           emit(exponent == 1 ? "clone" : "square", output_, {arguments_[0].toTensor()});
  }

  bool reduce(const std::string& loop, double identity) {
    const at::Tensor input = arguments_[0].toTensor();
    at::Tensor kept = output_;
    if (output_.numel() == 1) {
      kept = output_.squeeze();
    } else if (output_.dim() < input.dim()) {
      std::set<std::int64_t> reduced;
      for (const auto d : arguments_[1].toIntVector())
        reduced.insert(c10::maybe_wrap_dim(d, input.dim()));
      for (const auto d : reduced) kept = kept.unsqueeze(d);
    }
    kept = kept.expand_as(input);
    return emit("clone", output_, {number(identity)}) && emit(loop, kept, {input, kept});
  }

  bool join(bool new_dimension) {
    std::int64_t offset = 0;
    for (const at::Tensor& given : arguments_[0].toTensorVector()) {
      const at::Tensor piece = new_dimension ? given.unsqueeze(integer(1)) : given;
      if (piece.numel() == 0) continue;
      const std::int64_t length = piece.size(integer(1));
      if (!emit("clone", output_.narrow(integer(1), offset, length), {piece})) return false;
      offset += length;
    }
    return true;
  }

  /// The gradient of a view: zeros, but for `part`.
  bool embed(const at::Tensor& part) {
    return emit("clone", output_, {number(0)}) && emit("clone", part, {arguments_[0].toTensor()});
  }

  std::vector<c10::IValue> arguments_;
  at::Tensor output_;
  LoweredOperation result_;
};

}  // namespace

std::optional<LoweredOperation> lower(const Operation& operation, const TensorMap& place) {
  if (!operation.handle || operation.outputs.size() != 1) return std::nullopt;
  std::string name = operation.handle->schema().name();
  name.erase(0, name.rfind(':') + 1);
  if (name.ends_with('_')) name.pop_back();

  // The loops compute in float64, which stands for no other type's arithmetic.
  static const std::set<std::string> predicates{"eq", "lt", "le", "gt", "ge", "logical_and"};
  const at::ScalarType type = operation.outputs[0].scalar_type();
  if (type != at::kDouble && (type != at::kBool || !predicates.contains(name))) return std::nullopt;
  return Lowering(operation, place).run(name);
}

}  // namespace ligeia::replay
