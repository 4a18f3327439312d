#pragma once

#include <concepts>
#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

namespace ligeia {

struct OwnComponent;

/// Finds the component that a config in `folder` names as "FILE.py:NAME" or "MODULE:NAME".
using ComponentLoader =
    std::function<OwnComponent(const std::string& reference, const std::filesystem::path& folder)>;

/// A config, in a file or in memory.
struct ConfigSource {
  // NOLINTNEXTLINE(*-explicit-*,*-pass-by-value): a file's name stands for its config.
  ConfigSource(const std::convertible_to<std::filesystem::path> auto& name,
               ComponentLoader loader = {})
      : file(name), components(std::move(loader)) {}

  /// Messages name it, and the config's paths are relative to it. A result's folder stands for
  /// the config that made it.
  std::filesystem::path file;
  /// If set, the file is not read.
  std::optional<nlohmann::json> content;
  ComponentLoader components;
  /// Changes such as "stability.max_variance=2". Their paths are relative to the working folder.
  std::vector<std::string> settings;

  /// With what it extends and with the settings. Throws InputError.
  [[nodiscard]] nlohmann::json read() const;
};

}  // namespace ligeia
