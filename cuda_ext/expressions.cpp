#include "expressions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace ligeia::gpu {
namespace {

using Id = Node::Id;
using Kind = Node::Kind;

std::string in_arena(std::int64_t place) { return fmt::format("(arena + {})", place); }

}  // namespace

std::string literal(double value) {
  if (std::isnan(value)) return "not_a_number()";
  if (std::isinf(value)) return value > 0 ? "infinity()" : "-infinity()";
  return fmt::format("{:a}", value);
}

Id Expressions::add(Node node) {
  const auto [entry, fresh] =
      known_.try_emplace({node.kind, node.text, node.operands, node.length}, nodes_.size());
  if (!fresh) return entry->second;
  for (const Id id : node.operands) {
    const Node& operand = nodes_[id];
    // What all threads work on together is known to them only after a barrier.
    const bool joint = operand.kind != Kind::value && operand.kind != Kind::given;
    node.time = std::max(node.time, {operand.time.stage, operand.time.level + (joint ? 1 : 0)});
  }
  nodes_.push_back(std::move(node));
  return entry->second;
}

Id Expressions::value(std::string text, std::vector<Id> operands, std::int64_t length) {
  for (const Id id : operands) {
    if (nodes_[id].is_row()) length = nodes_[id].length;
  }
  return add({.text = std::move(text), .operands = std::move(operands), .length = length});
}

Id Expressions::read(const Address& address, std::int64_t length) {
  const Id id = value(fmt::format("{{0}}[{} + j]", address.first), {address.array}, length);
  if (length > 1) addresses_[id] = address;
  return id;
}

Id Expressions::store(Id row, std::int64_t length, std::int64_t place) {
  return add({.kind = Kind::store, .text = in_arena(place), .operands = {row}, .length = length});
}

Expressions::Address Expressions::address(const Part& part) {
  if (!nodes_[part.row].is_row())
    return {store(part.row, part.length, places.reserve(part.length))};
  if (!addresses_.contains(part.row)) {
    const std::int64_t length = nodes_[part.row].length;
    addresses_[part.row] = {store(part.row, length, places.reserve(length))};
  }
  return {addresses_[part.row].array, addresses_[part.row].first + part.first};
}

Id Expressions::constant(std::span<const double> values) {
  if (std::ranges::count(values.subspan(1), values[0]) + 1 == std::ssize(values)) {
    return value(literal(values[0]), {});
  }
  const auto [entry, fresh] = known_constants_.try_emplace(
      std::string(reinterpret_cast<const char*>(values.data()), values.size_bytes()));
  if (fresh) {
    const std::string start = fmt::format("(in.constants + {})", constants_.size());
    std::ranges::copy(values, std::back_inserter(constants_));
    entry->second = read({add({.kind = Kind::given, .text = start})}, std::ssize(values));
  }
  return entry->second;
}

Id Expressions::given(std::int64_t place, std::int64_t length, int stage) {
  return read({add({.kind = Kind::given, .text = in_arena(place), .time = {stage, 0}})}, length);
}

Id Expressions::apply(const std::string& formula, const std::vector<Id>& operands) {
  if (formula == "clone" || formula == "_to_copy") return operands[0];
  // Sums start from zero, and the gradients of views are mostly zeros.
  if (formula == "plus" || (formula == "add" && operands[2] == constant(1))) {
    if (operands[0] == constant(0)) return operands[1];
    if (operands[1] == constant(0)) return operands[0];
  }
  std::string text = formula + "({0}";
  for (std::size_t i = 1; i < operands.size(); ++i) text += fmt::format(", {{{}}}", i);
  return value(text + ")", operands);
}

Id Expressions::fold(const std::string& formula, Id row, std::int64_t length) {
  return add({.kind = Kind::fold, .text = formula, .operands = {row}, .length = length});
}

Id Expressions::join(std::span<const Part> parts) {
  if (parts.size() == 1) {
    const Node& row = nodes_[parts[0].row];
    if (!row.is_row() || row.length == parts[0].length) return parts[0].row;
    return read(address(parts[0]), parts[0].length);
  }
  std::string text;
  std::vector<Id> operands;
  std::int64_t length = 0;
  for (const Part& part : parts) {
    if (&part != &parts.back()) text += fmt::format("j < {} ? ", length + part.length);
    text += fmt::format("{{{}}}", operands.size());
    if (nodes_[part.row].is_row()) {
      const auto [array, first] = address(part);
      text += fmt::format("[{} + j]", first - length);
      operands.push_back(array);
    } else {
      operands.push_back(part.row);
    }
    if (&part != &parts.back()) text += " : ";
    length += part.length;
  }
  return value(text, operands, length);
}

Id Expressions::cumsum(const Part& values) {
  const auto [array, first] = address(values);
  return read({add({.kind = Kind::scan,
                    .text = in_arena(places.reserve(values.length)),
                    .operands = {array},
                    .length = values.length,
                    .source = fmt::format("{} + {}", nodes_[array].text, first)})},
              values.length);
}

Id Expressions::flip(const Part& values) {
  const auto [array, first] = address(values);
  return value(fmt::format("{{0}}[{} - j]", first + values.length - 1), {array}, values.length);
}

Id Expressions::gather(const Part& values, Id indices) {
  const auto [array, first] = address(values);
  return value(fmt::format("gather({{0}} + {}, {}, {{1}})", first, values.length),
               {array, indices});
}

Id Expressions::searchsorted(const Part& sorted, Id values) {
  const auto [array, first] = address(sorted);
  return value(fmt::format("searchsorted({{0}} + {}, {}, {{1}})", first, sorted.length),
               {array, values});
}

Id Expressions::scatter_add(const Part& indices, const Part& values, std::int64_t length) {
  const Address where = address(indices);
  const Address what = address(values);
  return value(fmt::format("scatter_add({{0}} + {}, {{1}} + {}, {}, j)", where.first, what.first,
                           indices.length),
               {where.array, what.array}, length);
}

void Expressions::demand(Id row, std::int64_t length, std::int64_t place) {
  demands_.push_back(store(row, length, place));
}

}  // namespace ligeia::gpu
