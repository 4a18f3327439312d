#include "lowering.hpp"

#include <ATen/ATen.h>

#include <algorithm>
#include <limits>
#include <set>

#include "loops.hpp"

namespace ligeia::replay {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

at::Tensor number(double value) { return at::scalar_tensor(value, at::kDouble); }

class Lowering {
 public:
  Lowering(const Operation& operation, const TensorMap& place)
      : arguments_(map_tensors(operation.arguments, place)), output_(place(operation.outputs[0])) {}

  std::optional<std::vector<Step>> run(const std::string& name) {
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
      if (name == "fill" || name == "copy") return emit("clone", output_, {operand(1)});
      if (name == "zero") return emit("clone", output_, {number(0)});
      return element_wise(name);
    }();
    return done ? std::optional(std::move(result_)) : std::nullopt;
  }

 private:
  [[nodiscard]] std::int64_t integer(std::size_t i) const { return arguments_[i].toInt(); }

  [[nodiscard]] at::Tensor operand(std::size_t i) const {
    const c10::IValue& argument = arguments_[i];
    return argument.isTensor() ? argument.toTensor() : number(argument.toScalar().toDouble());
  }

  /// Appends output = formula(inputs), broadcast to the output's shape.
  bool emit(const std::string& formula, const at::Tensor& output, std::vector<at::Tensor> inputs) {
    for (at::Tensor& input : inputs) input = input.expand_as(output);
    result_.push_back({formula, output, std::move(inputs)});
    return output.numel() > 0;
  }

  bool element_wise(const std::string& name) {
    const auto loop = loops().find(name);
    const bool rounds = name == "div" && arguments_.size() > 2;
    if (loop == loops().end() || rounds || arguments_.size() < loop->second.operands) return false;
    std::vector<at::Tensor> inputs;
    for (std::size_t i = 0; i < loop->second.operands; ++i) {
      const c10::IValue& argument = arguments_[i];
      if (!argument.isTensor() && !argument.isScalar()) return false;
      inputs.push_back(operand(i));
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
  std::vector<Step> result_;
};

}  // namespace

std::optional<std::vector<Step>> lower(const Operation& operation, const TensorMap& place) {
  if (!operation.handle || operation.outputs.size() != 1) return std::nullopt;

  const std::string name = operation.name();

  // The loops compute in float64, which stands for no other type's arithmetic.
  static const std::set<std::string> predicates{"eq", "lt", "le", "gt", "ge", "logical_and"};
  const at::ScalarType type = operation.outputs[0].scalar_type();
  const bool counts = name == "sum" && operation.arguments[0].toTensor().scalar_type() == at::kBool;
  if (name == "_to_copy" && type == at::kLong) return Lowering(operation, place).run("trunc");
  const bool compares = type == at::kBool && predicates.contains(name);
  if (type != at::kDouble && !counts && !compares) return std::nullopt;
  return Lowering(operation, place).run(name);
}

std::int64_t row_offset(const at::Tensor& tensor, std::int64_t dimensions, std::int64_t row) {
  std::int64_t offset = 0;
  for (std::int64_t d = dimensions - 1; d >= 0; row /= tensor.size(d--)) {
    offset += row % tensor.size(d) * tensor.stride(d);
  }
  return offset;
}

}  // namespace ligeia::replay
