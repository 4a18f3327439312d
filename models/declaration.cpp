#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "ligeia/models/components.hpp"

namespace ligeia {
namespace {

template <class Item, class Key = std::identity>
void append_new(std::vector<Item>& to, const std::vector<Item>& from, Key key = {}) {
  for (const Item& item : from) {
    if (std::ranges::find(to, std::invoke(key, item), key) == to.end()) to.push_back(item);
  }
}

}  // namespace

void Declaration::add(const Declaration& other) {
  append_new(parameters, other.parameters, &ParameterInfo::name);
  append_new(requirements, other.requirements);
  append_new(prior_constraints, other.prior_constraints);
  // Any further simplex is held by its requirement.
  if (simplex.empty()) simplex = other.simplex;
}

bool Declaration::has(const std::string& name) const {
  return std::ranges::find(parameters, name, &ParameterInfo::name) != parameters.end();
}

Declaration Declaration::numbered(int number) const {
  const std::string digits = std::to_string(number);
  Declaration result = *this;
  for (ParameterInfo& parameter : result.parameters) {
    parameter.name += "_" + digits;
    parameter.latex = fmt::format("{{{}}}^{{({})}}", parameter.latex, digits);
  }
  static const std::regex name(R"(\b[A-Za-z]\w*)");
  const std::string with_number = "$&_" + digits;
  for (auto* texts : {&result.requirements, &result.prior_constraints, &result.simplex}) {
    for (std::string& text : *texts) text = std::regex_replace(text, name, with_number);
  }
  return result;
}

}  // namespace ligeia
