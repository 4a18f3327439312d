#pragma once

#include <Eigen/Core>
#include <functional>

#include "ligeia/core/ranks.hpp"

namespace ligeia {

/// Gives a column of results for each column of inputs.
using ColumnFunction = std::function<Eigen::MatrixXd(const Eigen::MatrixXd&)>;

/// The leader's side: `function(inputs)`, with an even share of the columns done by each rank.
Eigen::MatrixXd share_batch(Ranks& ranks, const ColumnFunction& function,
                            const Eigen::MatrixXd& inputs);

/// The leader's side too: every rank's own `function(inputs)`.
std::vector<Eigen::MatrixXd> ask_every_rank(Ranks& ranks, const ColumnFunction& function,
                                            const Eigen::MatrixXd& inputs);

/// The others' side, for inputs of `rows` rows. Returns when the leader has finished.
void answer_batches(Ranks& ranks, const ColumnFunction& function, Eigen::Index rows);

}  // namespace ligeia
