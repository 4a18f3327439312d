#include "ligeia/core/version.hpp"

namespace ligeia {

const char* version() { return LIGEIA_VERSION; }

}  // namespace ligeia
