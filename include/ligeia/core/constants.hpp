#pragma once

namespace ligeia {

inline constexpr double kSpeedOfLight = 299792.458;  ///< km/s.

}  // namespace ligeia
