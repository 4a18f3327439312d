#pragma once

#include <Eigen/Core>
#include <nlohmann/json.hpp>
#include <string>

namespace ligeia {

/// A run's summary as text: a table of parameters, the diagnostics and a verdict.
std::string format_summary(const nlohmann::ordered_json& summary);
std::string format_combination(const nlohmann::ordered_json& summary);

/// A fit's summary as text.
std::string format_fit(const nlohmann::ordered_json& summary);

/// A galaxies.json as text.
std::string format_galaxies(const nlohmann::ordered_json& summary);

/// A text histogram of the central 99% of `draws`.
std::string format_histogram(const std::string& title, const Eigen::MatrixXd& draws);

}  // namespace ligeia
