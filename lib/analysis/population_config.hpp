#pragma once

#include "json_input.hpp"
#include "ligeia/analysis/config_source.hpp"
#include "ligeia/models/model.hpp"

/// The parts of configs that describe a population. Each writes what it read to `resolved`.
namespace ligeia {

struct ReadModel {
  Model model;
  std::map<std::string, std::string> checksums;  ///< As in Config.
};
/// Without a population, the model has a cosmology and a propagation alone.
ReadModel read_model(const Field& field, const ConfigSource& source,
                     nlohmann::ordered_json& resolved, bool with_population = true);

/// A number inside the parameter's domain.
double read_value(const Field& field, const ParameterInfo& parameter);

/// One value for each of `wanted`, inside its domain.
std::vector<double> read_point(const Field& field, const std::vector<ParameterInfo>& wanted);

std::vector<std::string> names_of(const std::vector<ParameterInfo>& parameters);

}  // namespace ligeia
