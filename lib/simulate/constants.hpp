#pragma once

namespace ligeia {

inline constexpr double kLightMetres = 299'792'458;  ///< In a second.
inline constexpr double kSolarMassSeconds = 4.925490948e-6;
inline constexpr double kMegaparsecSeconds = 3.085677581e22 / kLightMetres;

}  // namespace ligeia
