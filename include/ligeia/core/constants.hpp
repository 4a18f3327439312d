#pragma once

namespace ligeia {

inline constexpr double kSpeedOfLight = 299792.458;  ///< km/s.
inline constexpr double kYear = 365.25 * 86400;      ///< Seconds.

}  // namespace ligeia
