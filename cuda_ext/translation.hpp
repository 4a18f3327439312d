#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "expressions.hpp"
#include "replay/trace.hpp"

namespace ligeia::gpu {

/// Adjacent values in a point's arena.
struct Region {
  std::int64_t place = 0;
  std::int64_t length = 0;
};

/// What runs between two table kernels: a hand-written stage, or else an operator on the CPU.
struct Interlude {
  std::optional<Stage> stage;
  std::string name;
  Region region;
  std::function<void(std::span<double>)> on_cpu;  ///< Updates one point's region.
};

struct Translation {
  Expressions expressions;
  Region input;
  Region result;
  std::vector<Interlude> interludes;
};

/// A trace's tensor operations as expressions in scalars and rows along the last dimension.
Translation translate(const replay::Trace& trace);

}  // namespace ligeia::gpu
