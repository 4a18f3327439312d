#pragma once

#include <nlohmann/json.hpp>
#include <string>

/// What the figures of a check.json mean.
namespace ligeia {

/// Stands for an event that the others make impossible.
inline constexpr double kMaxSurprise = 99;

/// What a referee would object to, each with its `kind` and its `text`.
nlohmann::ordered_json find_flags(const nlohmann::ordered_json& check);

/// For a terminal.
std::string format_check(const nlohmann::ordered_json& check);

}  // namespace ligeia
