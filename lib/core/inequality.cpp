#include "ligeia/core/inequality.hpp"

#include <cmath>
#include <cstdlib>
#include <regex>

#include "ligeia/core/error.hpp"

namespace ligeia {
namespace {

constexpr std::size_t kMaxLength = 1000;

/// Adds `weight` times the sum in `side`. Returns false if `side` is not a sum of terms.
bool add_side(Inequality& inequality, std::string side, double weight) {
  static const std::regex term(
      R"(\s*([+-]?)\s*(?:((?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)(?:\s*\*\s*([A-Za-z_]\w*))?|([A-Za-z_]\w*))\s*)");
  bool first = true;
  for (std::smatch match; !side.empty(); side = match.suffix(), first = false) {
    if (!std::regex_search(side, match, term, std::regex_constants::match_continuous)) return false;
    if (!first && match.length(1) == 0) return false;
    const double size = match[2].matched ? std::strtod(match.str(2).c_str(), nullptr) : 1.0;
    if (!std::isfinite(size)) return false;
    const std::string name = match.str(3) + match.str(4);
    (name.empty() ? inequality.constant : inequality.coefficients[name]) +=
        (match[1] == "-" ? -size : size) * weight;
  }
  return !first;
}

}  // namespace

Inequality Inequality::parse(const std::string& text) {
  if (text.size() > kMaxLength) {
    throw InputError("an inequality has {} characters; keep it under {}", text.size(), kMaxLength);
  }
  static const std::regex sides("([^<>]*)([<>])=?([^<>]*)");
  Inequality inequality{.text = text};
  if (std::smatch match; std::regex_match(text, match, sides)) {
    const double left = match[2] == "<" ? 1.0 : -1.0;
    if (add_side(inequality, match[1], left) && add_side(inequality, match[3], -left) &&
        !inequality.coefficients.empty()) {
      return inequality;
    }
  }
  throw InputError(
      "cannot read {:?}; write one < or > between sums of parameters and numbers, such as "
      "\"w0 + 2 * wa < -1\"",
      text);
}

}  // namespace ligeia
