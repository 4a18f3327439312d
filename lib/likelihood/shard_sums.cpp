#include "shard_sums.hpp"

#include <ATen/ATen.h>

#include "direct.hpp"

namespace ligeia {

Tensor pack_sums(const Likelihood::Sums& sums) {
  return at::cat(
      {sums.groups.log_sum[0], sums.groups.concentration[0], sums.valid.to(at::kDouble)});
}

Likelihood::Sums join_shards(const std::vector<Eigen::MatrixXd>& packed, Eigen::Index column) {
  const std::int64_t ranks = std::ssize(packed);
  std::int64_t events = 0;
  for (const Eigen::MatrixXd& one : packed) events += one.rows() / 2 - 1;
  const Tensor of_events = at::empty({2, events}, at::kDouble);
  const Tensor of_injections = at::empty({2, ranks}, at::kDouble);
  for (std::int64_t rank = 0; rank < ranks; ++rank) {
    const at::ArrayRef<double> values(packed[rank].col(column).data(), packed[rank].rows() - 1);
    const Tensor own = at::tensor(values, at::kDouble).view({2, -1});
    of_events.slice(1, rank, events, ranks).copy_(own.slice(1, 0, -1));
    of_injections.select(1, rank).copy_(own.select(1, -1));
  }
  const WeightSums found = join_stretches(of_injections.slice(0, 0, 1), of_injections.slice(0, 1));
  return {.groups = {at::cat({of_events.slice(0, 0, 1), found.log_sum}, 1),
                     at::cat({of_events.slice(0, 1), found.concentration}, 1)},
          .valid = at::full({1}, packed[0](packed[0].rows() - 1, column) != 0, at::kBool)};
}

}  // namespace ligeia
