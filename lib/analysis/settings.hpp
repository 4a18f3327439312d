#pragma once

#include <limits>

#include "json_input.hpp"

namespace ligeia {

/// Reads an object of optional settings, records their values, and refuses any other key.
class Settings {
 public:
  Settings(const Field& config, const std::string& section, nlohmann::ordered_json& resolved)
      : field_(config.find(section).value_or(Field(empty_, section))),
        resolved_(resolved[section]) {}
  Settings(const Settings&) = delete;
  Settings& operator=(const Settings&) = delete;
  ~Settings() = default;

  /// The index of one of `choices`, of which the first is the default.
  std::size_t choose(const std::string& key, const std::vector<std::string>& choices) {
    const auto given = take(key);
    const std::size_t index = given ? given->choice(choices) : 0;
    resolved_[key] = choices[index];
    return index;
  }
  /// A positive number.
  void read(const std::string& key, double& value) {
    if (const auto given = take(key)) value = given->positive();
    resolved_[key] = value;
  }
  void read(const std::string& key, double& value, double low, double high) {
    if (const auto given = take(key)) value = given->between(low, high);
    resolved_[key] = value;
  }
  void read(const std::string& key, std::optional<double>& value, double low, double high) {
    if (const auto given = take(key)) resolved_[key] = *(value = given->between(low, high));
  }
  void require(const std::string& key, double& value, double low, double high) {
    resolved_[key] = value = field_.at(keys_.emplace_back(key)).between(low, high);
  }
  void read(const std::string& key, int& value, int most = std::numeric_limits<int>::max()) {
    if (const auto given = take(key)) value = static_cast<int>(given->whole(0, most));
    resolved_[key] = value;
  }
  void read(const std::string& key, bool& value) {
    if (const auto given = take(key)) value = given->truth();
    resolved_[key] = value;
  }
  /// It is allowed, but left to the caller to record.
  std::optional<Field> take(const std::string& key) { return field_.find(keys_.emplace_back(key)); }
  void refuse_others() const { field_.allow_only(keys_); }

 private:
  nlohmann::json empty_ = nlohmann::json::object();
  Field field_;
  nlohmann::ordered_json& resolved_;
  std::vector<std::string> keys_;
};

}  // namespace ligeia
