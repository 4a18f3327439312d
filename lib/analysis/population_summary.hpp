#pragma once

#include <nlohmann/json.hpp>

#include "ligeia/likelihood/siren_problem.hpp"
#include "posterior_file.hpp"

/// What a posterior says of the population and of each event. `points` are its draws, [n, D].
namespace ligeia {

/// The distributions of masses, ratio and rate at evenly spaced draws. It adds to `findings` how
/// much of the population lies beyond the injections' masses. `rates` is each draw's R0. The model
/// must factor.
VariableGroup tabulate_population(const Population& population, const Injections& injections,
                                  const Eigen::MatrixXd& points, const Eigen::VectorXd& rates,
                                  int threads, nlohmann::ordered_json& findings);

/// Each event's source-frame masses and redshift, under the population as their prior.
VariableGroup reweight_events(SirenProblem& problem, const Eigen::MatrixXd& points,
                              const std::vector<std::string>& names, Random random);

/// The same of the detections that the population predicts: as many sets as each event has picks.
VariableGroup predict_detections(SirenProblem& problem, const Eigen::MatrixXd& points,
                                 Random random);

}  // namespace ligeia
