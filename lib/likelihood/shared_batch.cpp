#include "shared_batch.hpp"

#include <algorithm>
#include <exception>

namespace ligeia {

using Eigen::Index;
using Eigen::MatrixXd;

MatrixXd share_batch(Ranks& ranks, const ColumnFunction& function, const MatrixXd& inputs) {
  const int busy = static_cast<int>(std::min<Index>(ranks.place().count, inputs.cols()));
  if (busy < 2) return function(inputs);
  const auto first = [&](int rank) { return inputs.cols() * rank / busy; };
  for (int rank = 1; rank < busy; ++rank) {
    ranks.send(rank, std::span(inputs.data() + first(rank) * inputs.rows(),
                               inputs.data() + first(rank + 1) * inputs.rows()));
  }
  MatrixXd results;
  std::exception_ptr failure;
  try {
    results = function(inputs.leftCols(first(1)));
  } catch (...) {
    // The others can be dismissed only once their answers have been taken.
    failure = std::current_exception();
  }
  results.conservativeResize(Eigen::NoChange, inputs.cols());
  for (int rank = 1; rank < busy; ++rank) {
    const std::vector<double> answer = ranks.receive(rank);
    if (failure) continue;
    results.middleCols(first(rank), first(rank + 1) - first(rank)).reshaped() =
        Eigen::VectorXd::Map(answer.data(), std::ssize(answer));
  }
  if (failure) std::rethrow_exception(failure);
  return results;
}

void answer_batches(Ranks& ranks, const ColumnFunction& function, Index rows) {
  for (auto inputs = ranks.receive(0); !inputs.empty(); inputs = ranks.receive(0)) {
    const MatrixXd results =
        function(MatrixXd::Map(inputs.data(), rows, std::ssize(inputs) / rows));
    ranks.send(0, std::span(results.data(), results.size()));
  }
}

}  // namespace ligeia
