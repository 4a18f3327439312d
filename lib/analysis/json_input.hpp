#pragma once

#include <cstdint>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "ligeia/core/error.hpp"

namespace ligeia {

/// Reads JSON with comments. Throws InputError, also for a repeated key or absurd size or depth.
nlohmann::json read_json(const std::filesystem::path& file);
nlohmann::json parse_json(const std::string& text);

/// A value in a user's JSON, whose errors name its place. Keys match in any letter case.
class Field {
 public:
  explicit Field(const nlohmann::json& value, std::string place = {})
      : value_(&value), place_(std::move(place)) {}

  [[nodiscard]] const nlohmann::json& json() const { return *value_; }

  /// Requires an object with no other keys than these.
  void allow_only(const std::vector<std::string>& keys) const;
  [[nodiscard]] std::optional<Field> find(const std::string& key) const;
  [[nodiscard]] Field at(const std::string& key) const;
  [[nodiscard]] std::vector<Field> items() const;
  /// Its items if it is a list, or else itself.
  [[nodiscard]] std::vector<Field> one_or_many() const;
  /// A list of two. `form` shows one in a message.
  [[nodiscard]] std::vector<Field> pair(std::string_view form) const;
  [[nodiscard]] std::vector<std::pair<std::string, Field>> members() const;

  [[nodiscard]] double number() const;
  [[nodiscard]] double positive() const;
  [[nodiscard]] std::uint64_t whole(std::uint64_t least, std::uint64_t most) const;
  [[nodiscard]] double between(double low, double high) const;
  [[nodiscard]] std::uint64_t seed() const;
  [[nodiscard]] bool truth() const;
  [[nodiscard]] std::string text() const;
  /// One text, or a list of them.
  [[nodiscard]] std::vector<std::string> texts() const;
  /// The index of this text among `choices`.
  [[nodiscard]] std::size_t choice(const std::vector<std::string>& choices) const;

  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) const {
    throw InputError("{}{}{}", place_, place_.empty() ? "" : ": ",
                     fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  void expect(bool holds, std::string_view what) const;

  const nlohmann::json* value_;
  std::string place_;
};

}  // namespace ligeia
