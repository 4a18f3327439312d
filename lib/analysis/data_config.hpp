#pragma once

#include "json_input.hpp"
#include "ligeia/data/sources.hpp"

namespace ligeia {

/// The "events", "injections", "threshold" and "counterparts" of a config in `folder`. It writes
/// them to `resolved`, with whole paths.
DataSources read_sources(const Field& config, const std::filesystem::path& folder,
                         nlohmann::ordered_json& resolved);

}  // namespace ligeia
