#pragma once

#include "json_input.hpp"
#include "ligeia/likelihood/likelihood.hpp"
#include "ligeia/samplers/prior.hpp"

/// The parts of configs that describe a population. Each writes what it read to `resolved`.
namespace ligeia {

Model read_model(const Field& field, nlohmann::ordered_json& resolved);

/// From the "priors" and "constraints" of `config`, with the model's own constraints.
PriorDefinition read_priors(const Field& config, const Model& model,
                            nlohmann::ordered_json& resolved);

/// One value for each of `wanted`, inside its domain.
std::vector<double> read_point(const Field& field, const std::vector<ParameterInfo>& wanted);

std::vector<std::string> names_of(const std::vector<ParameterInfo>& parameters);

}  // namespace ligeia
