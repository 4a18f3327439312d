#pragma once

#include <string>
#include <vector>

#include "expressions.hpp"

namespace ligeia::gpu {

/// For each of `stages`, the source of a kernel `tables`, in which one block of kTableThreads
/// computes what is demanded for one point. Reserves the room that the kernels need.
std::vector<std::string> table_sources(Expressions& expressions, int stages);

}  // namespace ligeia::gpu
