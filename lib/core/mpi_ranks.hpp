#pragma once

#include "ligeia/core/ranks.hpp"

namespace ligeia {

/// MPI is slow to load and to start, so this lives in a module that is loaded on demand.
extern "C" void ligeia_open_mpi(std::shared_ptr<Ranks>& ranks);

}  // namespace ligeia
