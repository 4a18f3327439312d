#pragma once

#include <nlohmann/json.hpp>

#include "ligeia/likelihood/siren_problem.hpp"
#include "posterior_file.hpp"

/// What a posterior says of the population and of each event. `points` are its draws, [n, D].
namespace ligeia {

/// The distributions of masses, ratio and rate at evenly spaced draws. It adds to `findings` how
/// much of the population lies beyond the injections' masses. `rates` is each draw's R0.
VariableGroup tabulate_population(const Likelihood& likelihood, const Eigen::MatrixXd& points,
                                  const Eigen::VectorXd& rates, nlohmann::ordered_json& findings);

/// Each event's source-frame masses and redshift, under the population as their prior.
VariableGroup reweight_events(const Likelihood& likelihood, const Eigen::MatrixXd& points,
                              const std::vector<std::string>& names, Random random);

}  // namespace ligeia
