#pragma once

#include <Eigen/Core>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "ligeia/samplers/problem.hpp"

/// Maxima of a problem within its margins and its prior's ranges and constraints. A normal prior's
/// range ends at about eight sigma.
namespace ligeia {

/// What is maximised: ln L, or ln L + ln(prior) as a density in the parameters themselves.
enum class Objective : std::uint8_t { likelihood, posterior };

struct Optimum {
  Eigen::VectorXd point;  ///< [D].
  double value = 0;       ///< Of the objective.
  int starts = 1;         ///< How many led here.
  /// Whether the climb ended for want of progress, and not at its cap.
  bool converged = false;
};

/// The distinct optima that quasi-Newton climbs from `starts` prior draws reach, the highest first.
/// Throws InputError if none passes the margins.
std::vector<Optimum> find_optima(Problem& problem, Objective objective, int starts,
                                 std::uint64_t seed);

/// Climbs on from each of `optima`, as after a slight change of the problem, and merges them anew.
std::vector<Optimum> polish_optima(Problem& problem, Objective objective,
                                   const std::vector<Optimum>& optima);

/// The parameters at the end of their ranges, or a share's when the shares sum to 1.
std::vector<Eigen::Index> at_bounds(const Prior& prior, const Eigen::VectorXd& point);

struct Laplace {
  Eigen::MatrixXd covariance;  ///< [D, D], or empty where the approximation does not hold.
  std::string obstacle;        ///< Why it does not.
};
/// The Gaussian that fits the objective within about one sigma of `optimum`.
Laplace laplace(Problem& problem, Objective objective, const Optimum& optimum);

/// The objective's maximum over all parameters but one, as a function of that one.
struct Profile {
  /// The falls from the maximum that enclose 68.3% and 90% of a Gaussian.
  static constexpr std::array kDrops{0.5, 1.3528};

  struct Interval {
    /// The least and greatest values at which the profile is within the drop.
    std::array<double, 2> ends{};
    /// Whether an end is that of the values allowed, before the profile has fallen so far.
    std::array<bool, 2> open{};
  };
  std::array<Interval, kDrops.size()> intervals;
  std::vector<Optimum> curve;  ///< In the parameter's order.
};

/// Follows the profile outwards from `optima`, the highest first. Drops count from the highest
/// point of the curve, which may lie above them all.
Profile profile(Problem& problem, Objective objective, const std::vector<Optimum>& optima,
                Eigen::Index parameter);

}  // namespace ligeia
