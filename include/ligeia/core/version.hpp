#pragma once

namespace ligeia {

/// Such as "0.1.0".
const char* version();

}  // namespace ligeia
