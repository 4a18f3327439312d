#pragma once

#include <fmt/format.h>

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace ligeia {

/// A fault in what the user supplied. The message names the field, the fault and the cure.
class InputError : public std::runtime_error {
 public:
  template <class... Args>
  explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

inline void require_range(std::string_view name, double value, double low, double high) {
  if (value >= low && value <= high) return;
  throw InputError("{} is {}; it must lie in [{}, {}]", name, value, low, high);
}

/// Whether two names differ in letter case at most.
bool same_name(std::string_view a, std::string_view b);

/// The cure for an unknown name: "did you mean 'x'?" if one of `known` is near, else their list.
std::string suggest(std::string_view unknown, std::span<const std::string> known);

/// Returns `action()`, putting `context` (a file or a field) before any InputError's message.
template <class Action>
decltype(auto) in_context(std::string_view context, Action&& action) {
  try {
    return std::forward<Action>(action)();
  } catch (const InputError& error) {
    throw InputError("{}: {}", context, error.what());
  }
}

}  // namespace ligeia
