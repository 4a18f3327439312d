#include "population_config.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

namespace ligeia {
namespace {

using Json = nlohmann::ordered_json;
using Kind = Distribution::Kind;

constexpr std::size_t kMaxConstraints = 200;

double read_value(const Field& field, const ParameterInfo& parameter) {
  const double value = field.number();
  if (value < parameter.domain.low || value > parameter.domain.high) {
    field.fail("{} has no meaning at {}; keep it in [{}, {}]", parameter.name, value,
               parameter.domain.low, parameter.domain.high);
  }
  return value;
}

std::vector<Field> read_pair(const Field& field, std::string_view form) {
  std::vector<Field> items = field.items();
  if (items.size() != 2) field.fail("it has {} entries; write {}", items.size(), form);
  return items;
}

Distribution read_range(Kind kind, const Field& field, const ParameterInfo& parameter) {
  const std::vector<Field> ends = read_pair(field, "[low, high]");
  return {
      .kind = kind, .low = read_value(ends[0], parameter), .high = read_value(ends[1], parameter)};
}

Distribution read_distribution(const Field& field, const ParameterInfo& parameter) {
  if (field.json().is_array()) return read_range(Kind::uniform, field, parameter);
  if (field.json().is_object()) {
    field.allow_only({"uniform", "log_uniform", "normal", "range"});
    const std::optional<Field> range = field.find("range");
    if (const auto normal = field.find("normal");
        normal && field.json().size() == (range ? 2U : 1U)) {
      const std::vector<Field> moments = read_pair(*normal, "[mean, sigma]");
      Distribution result =
          range ? read_range(Kind::normal, *range, parameter)
                : Distribution{Kind::normal, parameter.domain.low, parameter.domain.high};
      result.mean = moments[0].number();
      result.sigma = moments[1].positive();
      return result;
    }
    for (const auto& [key, kind] :
         {std::pair("uniform", Kind::uniform), std::pair("log_uniform", Kind::log_uniform)}) {
      if (const auto ends = field.find(key); ends && field.json().size() == 1) {
        return read_range(kind, *ends, parameter);
      }
    }
  }
  field.fail(R"(this is no prior; write a number, [low, high], {{"log_uniform": [low, high]}} or )"
             R"({{"normal": [mean, sigma]}})");
}

}  // namespace

std::vector<std::string> names_of(const std::vector<ParameterInfo>& parameters) {
  std::vector<std::string> names;
  std::ranges::transform(parameters, std::back_inserter(names), &ParameterInfo::name);
  return names;
}

Model read_model(const Field& field, Json& resolved) {
  field.allow_only({"cosmology", "propagation", "mass", "secondary", "rate"});
  ModelNames names{.mass = field.at("mass").text()};
  for (const auto& [key, name] :
       {std::pair("cosmology", &names.cosmology), std::pair("propagation", &names.propagation),
        std::pair("mass", &names.mass), std::pair("secondary", &names.secondary),
        std::pair("rate", &names.rate)}) {
    if (const auto given = field.find(key)) *name = boost::to_lower_copy(given->text());
    resolved["model"][key] = *name;
  }
  return in_context("model", [&] { return make_model(names); });
}

PriorDefinition read_priors(const Field& config, const Model& model, Json& resolved) {
  const Declaration declared = model.declaration();
  const Field priors = config.at("priors");
  priors.allow_only(names_of(declared.parameters));
  PriorDefinition definition{.simplex = declared.simplex};
  for (const ParameterInfo& parameter : declared.parameters) {
    const Field field = priors.at(parameter.name);
    if (field.json().is_number()) {
      definition.fixed[parameter.name] = read_value(field, parameter);
    } else {
      definition.free.push_back({parameter.name, read_distribution(field, parameter)});
    }
    resolved["priors"][parameter.name] = field.json();
  }

  for (const auto* texts : {&declared.requirements, &declared.prior_constraints}) {
    std::ranges::transform(*texts, std::back_inserter(definition.constraints), Inequality::parse);
  }
  resolved["constraints"] = Json::array();
  if (const auto constraints = config.find("constraints")) {
    if (constraints->items().size() > kMaxConstraints) {
      constraints->fail("there are over {}; remove some", kMaxConstraints);
    }
    for (const Field& field : constraints->items()) {
      const std::string text = field.text();
      definition.constraints.push_back(
          in_context("constraints", [&] { return Inequality::parse(text); }));
      resolved["constraints"].push_back(text);
    }
  }
  return definition;
}

std::vector<double> read_point(const Field& field, const std::vector<ParameterInfo>& wanted) {
  field.allow_only(names_of(wanted));
  std::vector<double> values;
  values.reserve(wanted.size());
  for (const ParameterInfo& parameter : wanted) {
    values.push_back(read_value(field.at(parameter.name), parameter));
  }
  return values;
}

}  // namespace ligeia
