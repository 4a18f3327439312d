#include "ligeia/core/error.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cctype>
#include <vector>

#include "core/counting.hpp"

namespace ligeia {
namespace {

/// Levenshtein distance, ignoring letter case.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row = counting(to.size() + 1);
  for (const unsigned char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < to.size(); ++j) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(to[j]));
      const std::size_t best = std::min({row[j] + 1, row[j + 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = std::exchange(row[j + 1], best);
    }
  }
  return row.back();
}

}  // namespace

bool same_name(std::string_view a, std::string_view b) { return boost::iequals(a, b); }

std::string suggest(std::string_view unknown, std::span<const std::string> known) {
  const auto distance = [&](const std::string& name) { return edit_distance(unknown, name); };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (nearest != known.end() && distance(*nearest) <= (nearest->size() + 2) / 3) {
    return fmt::format("did you mean '{}'?", *nearest);
  }
  return fmt::format("the choices are {}", fmt::join(known, ", "));
}

}  // namespace ligeia
