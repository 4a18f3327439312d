#pragma once

#include <nlohmann/json.hpp>

namespace ligeia {

/// Changes a config as docs/config.md describes under "Extending a config".
void overlay(nlohmann::json& config, const nlohmann::json& changes);

}  // namespace ligeia
