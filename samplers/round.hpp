#pragma once

#include <vector>

#include "stand_in.hpp"
#include "transition.hpp"

namespace ligeia {

std::vector<Site> evaluate_sites(Problem& problem, const std::vector<Eigen::VectorXd>& positions,
                                 const Tuning& tuning);

/// Takes every chain on to transition `end`, with all their points in one batch at each step. If
/// it throws, the state is unchanged.
void take_round(StandIn& problem, const HamiltonianOptions& options, std::uint64_t seed, int end,
                HamiltonianState& state);

}  // namespace ligeia
