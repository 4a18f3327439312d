#include <ATen/Parallel.h>

#include "ligeia/core/parallel.hpp"

namespace ligeia {

void use_own_threads() { at::set_num_threads(1); }

}  // namespace ligeia
