#pragma once

#include "ligeia/analysis/config.hpp"

namespace ligeia {

/// Reads a JSON list of objects that give the config's free parameters, as [B, D]. Throws
/// InputError.
Eigen::MatrixXd read_points(const std::filesystem::path& file, const Config& config);

/// For each point, ln L before any stability rule, its variance and their gradients. Null stands
/// for minus infinity.
nlohmann::ordered_json evaluate_points(const Config& config, const Eigen::MatrixXd& points,
                                       bool direct, int threads);

/// The median seconds for one point's value, for what a NUTS step needs, for the same on the whole
/// catalogue if steps take a stand-in, and for ln L's own gradient.
nlohmann::ordered_json time_points(const Config& config, const Eigen::MatrixXd& points,
                                   int threads);

}  // namespace ligeia
