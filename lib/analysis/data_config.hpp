#pragma once

#include "json_input.hpp"
#include "ligeia/data/sources.hpp"

namespace ligeia {

/// The "events", "injections", "threshold", "counterparts" and "galaxies" of a config in `folder`.
/// It writes them to `resolved`, with whole paths.
DataSources read_sources(const Field& config, const std::filesystem::path& folder,
                         nlohmann::ordered_json& resolved);
EventSources read_events(const Field& field, const std::filesystem::path& folder,
                         nlohmann::ordered_json& resolved);

/// One path or a list of them, under `folder`.
std::vector<std::filesystem::path> read_paths(const Field& field,
                                              const std::filesystem::path& folder);

}  // namespace ligeia
