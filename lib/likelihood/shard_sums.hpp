#pragma once

#include <Eigen/Core>

#include "ligeia/likelihood/likelihood.hpp"

namespace ligeia {

/// One point's sums as a vector, which can pass between ranks.
Tensor pack_sums(const Likelihood::Sums& sums);

/// The whole catalogue's sums, from `column` of each rank's packed sums over its Shard.
Likelihood::Sums join_shards(const std::vector<Eigen::MatrixXd>& packed, Eigen::Index column);

}  // namespace ligeia
