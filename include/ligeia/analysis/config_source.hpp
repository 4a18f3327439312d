#pragma once

#include <concepts>
#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace ligeia {

struct OwnComponent;

/// Finds the component that a config in `folder` names as "FILE.py:NAME" or "MODULE:NAME".
using ComponentLoader =
    std::function<OwnComponent(const std::string& reference, const std::filesystem::path& folder)>;

/// A config, in a file or in memory.
struct ConfigSource {
  // NOLINTNEXTLINE(*-explicit-*): a file's name stands for its config.
  ConfigSource(const std::convertible_to<std::filesystem::path> auto& name,
               ComponentLoader loader = {})
      : file(name), components(std::move(loader)) {}

  /// Messages name it, and the config's paths are relative to it.
  std::filesystem::path file;
  /// If set, the file is not read.
  std::optional<nlohmann::json> content;
  ComponentLoader components;

  /// Throws InputError.
  [[nodiscard]] nlohmann::json read() const;
};

}  // namespace ligeia
