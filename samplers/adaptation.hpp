#pragma once

#include <vector>

#include "hamiltonian_state.hpp"

namespace ligeia {

/// The transition at which the warm-up window that holds `transition` ends.
int window_end(int transition, int warmup);

StepSizeSearch search_from(double step_size);
void update(StepSizeSearch& search, double acceptance, double target);

/// L, where L L^T is the covariance that brings positions and gradients closest to a unit
/// normal's in Fisher divergence. Both are centred and [D, n].
Eigen::MatrixXd fisher_scale(const Eigen::MatrixXd& positions, const Eigen::MatrixXd& gradients);

/// Tunes the sampler on the chains' finished windows, and starts new ones.
void end_window(HamiltonianState& state, int warmup);

}  // namespace ligeia
