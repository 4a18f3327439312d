#include "population_config.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

namespace ligeia {
namespace {

using Json = nlohmann::ordered_json;
std::string read_name(const Field& field) {
  return boost::to_lower_copy(fmt::format("{}", fmt::join(field.texts(), "+")));
}

/// Reads whichever of `keys` are given, and records all.
void read_names(const Field& field,
                std::initializer_list<std::pair<const char*, std::string*>> keys, Json& resolved) {
  for (const auto& [key, name] : keys) {
    if (const auto given = field.find(key)) *name = read_name(*given);
    resolved[key] = *name;
  }
}

SubpopulationNames read_subpopulation(const Field& field, Json& resolved) {
  SubpopulationNames names{.mass = read_name(field.at("mass"))};
  read_names(field, {{"mass", &names.mass}, {"secondary", &names.secondary}, {"spin", &names.spin}},
             resolved);
  return names;
}

}  // namespace

double read_value(const Field& field, const ParameterInfo& parameter) {
  const double value = field.number();
  if (value < parameter.domain.low || value > parameter.domain.high) {
    field.fail("{} has no meaning at {}; keep it in [{}, {}]", parameter.name, value,
               parameter.domain.low, parameter.domain.high);
  }
  return value;
}

std::vector<std::string> names_of(const std::vector<ParameterInfo>& parameters) {
  std::vector<std::string> names;
  std::ranges::transform(parameters, std::back_inserter(names), &ParameterInfo::name);
  return names;
}

Model read_model(const Field& field, Json& resolved, bool with_population) {
  const auto several = field.find("subpopulations");
  std::vector<std::string> keys{"cosmology", "propagation", "subpopulations", "rate",
                                "evolving",  "likelihood",  "photo_z_bias"};
  if (!several) keys.insert(keys.end(), {"mass", "secondary", "spin"});
  field.allow_only(with_population ? keys : std::vector<std::string>{"cosmology", "propagation"});
  Json& own = resolved["model"];
  ModelNames names;
  read_names(field, {{"cosmology", &names.cosmology}, {"propagation", &names.propagation}}, own);
  if (with_population) {
    if (!several) names.subpopulations = {read_subpopulation(field, own)};
    for (const Field& one : several ? several->items() : std::vector<Field>()) {
      one.allow_only({"mass", "secondary", "spin"});
      names.subpopulations.push_back(read_subpopulation(one, own["subpopulations"].emplace_back()));
    }
    if (names.subpopulations.empty()) field.fail("subpopulations is empty; add one");
    read_names(field, {{"rate", &names.rate}}, own);
    if (const auto given = field.find("evolving"))
      own["evolving"] = names.evolving = given->texts();
    const auto likelihood = field.find("likelihood");
    names.poisson = likelihood && likelihood->choice({"scale_free", "poisson"}) == 1;
    own["likelihood"] = names.poisson ? "poisson" : "scale_free";
    if (const auto given = field.find("photo_z_bias"))
      own["photo_z_bias"] = names.photo_z_bias = given->truth();
  }
  return in_context("model", [&] { return make_model(names); });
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
