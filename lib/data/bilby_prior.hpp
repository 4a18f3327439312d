#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace ligeia {

/// A prior as bilby writes it, such as "bilby.core.prior.Uniform(minimum=0, maximum=2 * np.pi)".
/// The text is read and never run. All of this throws InputError.
struct BilbyPrior {
  std::string kind;  ///< The class with no module. A bare number is a DeltaFunction.
  /// Without their quotes. Those given by position are "0", "1" and so on.
  std::map<std::string, std::string> arguments;

  static BilbyPrior parse(const std::string& text);

  /// Of the argument with this name, or else at this position.
  [[nodiscard]] double number(const std::string& name, int position) const;
  /// Empty if it is absent or None.
  [[nodiscard]] std::string text(const std::string& name) const;
};

using BilbyPriors = std::map<std::string, BilbyPrior>;

/// One "name = prior" on each line.
BilbyPriors read_prior_file(const std::filesystem::path& file);

/// Python arithmetic on numbers and pi.
double evaluate_arithmetic(const std::string& text);

}  // namespace ligeia
