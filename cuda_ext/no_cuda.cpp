#include "ligeia/core/error.hpp"
#include "ligeia/core/gpu.hpp"

namespace ligeia {

std::shared_ptr<Gpu> open_gpu(int /*index*/) {
  throw InputError(
      "this build has no CUDA; build with ./dev build --cuda for a GPU, or use --device cpu");
}

}  // namespace ligeia
