#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "stage.hpp"

namespace ligeia::gpu {

/// A table kernel, and within it a number of barriers passed.
struct Time {
  int stage = 0;
  int level = 0;
  auto operator<=>(const Time&) const = default;
};

/// One step of a point's computation, on scalars and rows of doubles.
struct Node {
  using Id = std::size_t;
  enum class Kind : std::uint8_t {
    value,  ///< `text` is an expression in its operands, {0}, {1}, ..., and a row's index j.
    fold,   ///< The scalar into which the formula `text` folds `length` values of its operand.
    given,  ///< An array that is filled elsewhere. An array's `text` is its address.
    store,  ///< An array that holds its operand.
    scan    ///< An array of the cumulative sums of the array at `source`.
  };
  Kind kind = Kind::value;
  std::string text;
  std::vector<Id> operands;
  std::int64_t length = 1;
  std::string source;
  Time time;  ///< The earliest at which it can be computed.

  [[nodiscard]] bool is_array() const { return kind != Kind::value && kind != Kind::fold; }
  [[nodiscard]] bool is_row() const { return kind == Kind::value && length > 1; }
};

/// Builds nodes, each distinct one once and after its operands. Wherever a row is wanted, a scalar
/// stands for a row of copies.
class Expressions {
 public:
  using Id = Node::Id;

  Id constant(std::span<const double> values);
  Id constant(double value) { return constant({&value, 1}); }
  /// The values at `place` in the arena, which table kernel `stage` is the first to see.
  Id given(std::int64_t place, std::int64_t length, int stage);

  /// An element-wise formula of kernels/tables.cuh.
  Id apply(const std::string& formula, const std::vector<Id>& operands);
  Id fold(const std::string& formula, Id row, std::int64_t length);

  struct Part {
    Id row = 0;
    std::int64_t first = 0;
    std::int64_t length = 1;
  };
  /// The parts, one after another.
  Id join(std::span<const Part> parts);

  // As the ATen operators, along a whole part.
  Id cumsum(const Part& values);
  Id flip(const Part& values);
  Id gather(const Part& values, Id indices);
  Id searchsorted(const Part& sorted, Id values);
  /// Into `length` zeros.
  Id scatter_add(const Part& indices, const Part& values, std::int64_t length);

  /// Asks that `length` values be written to `place` in the arena. Nothing else is computed.
  void demand(Id row, std::int64_t length, std::int64_t place);

  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] const std::vector<Id>& demands() const { return demands_; }
  [[nodiscard]] const std::vector<double>& constants() const { return constants_; }
  Places places;

 private:
  struct Address {
    Id array = 0;
    std::int64_t first = 0;
  };

  Id add(Node node);
  Id value(std::string text, std::vector<Id> operands, std::int64_t length = 1);
  Id read(const Address& address, std::int64_t length);
  Id store(Id row, std::int64_t length, std::int64_t place);
  /// Where a part is in memory. It is put there if need be.
  Address address(const Part& part);

  std::vector<Node> nodes_;
  std::map<std::tuple<Node::Kind, std::string, std::vector<Id>, std::int64_t>, Id> known_;
  std::map<Id, Address> addresses_;
  std::vector<Id> demands_;
  std::vector<double> constants_;
  std::map<std::string, Id> known_constants_;
};

}  // namespace ligeia::gpu
