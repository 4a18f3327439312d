#include "shared_batch.hpp"

#include <algorithm>
#include <exception>

namespace ligeia {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

/// Hands one of `tasks` to each rank in turn, and returns their results.
std::vector<MatrixXd> hand_out(Ranks& ranks, const ColumnFunction& function,
                               const std::vector<MatrixXd>& tasks) {
  const int busy = static_cast<int>(tasks.size());
  for (int rank = 1; rank < busy; ++rank)
    ranks.send(rank, std::span(tasks[rank].data(), tasks[rank].size()));
  std::vector<MatrixXd> results(busy);
  std::exception_ptr failure;
  try {
    results[0] = function(tasks[0]);
  } catch (...) {
    // The others can be dismissed only once their answers have been taken.
    failure = std::current_exception();
  }
  for (int rank = 1; rank < busy; ++rank) {
    const std::vector<double> answer = ranks.receive(rank);
    const Index columns = tasks[rank].cols();
    results[rank] = MatrixXd::Map(answer.data(), std::ssize(answer) / columns, columns);
  }
  if (failure) std::rethrow_exception(failure);
  return results;
}

}  // namespace

MatrixXd share_batch(Ranks& ranks, const ColumnFunction& function, const MatrixXd& inputs) {
  const Index busy = std::min<Index>(ranks.place().count, inputs.cols());
  const auto first = [&](Index rank) { return inputs.cols() * rank / busy; };
  std::vector<MatrixXd> tasks(busy);
  for (Index rank = 0; rank < busy; ++rank)
    tasks[rank] = inputs.middleCols(first(rank), first(rank + 1) - first(rank));
  const std::vector<MatrixXd> parts = hand_out(ranks, function, tasks);
  MatrixXd results(parts[0].rows(), inputs.cols());
  for (Index rank = 0; rank < busy; ++rank)
    results.middleCols(first(rank), parts[rank].cols()) = parts[rank];
  return results;
}

std::vector<MatrixXd> ask_every_rank(Ranks& ranks, const ColumnFunction& function,
                                     const MatrixXd& inputs) {
  return hand_out(ranks, function, std::vector(ranks.place().count, inputs));
}

void answer_batches(Ranks& ranks, const ColumnFunction& function, Index rows) {
  for (auto inputs = ranks.receive(0); !inputs.empty(); inputs = ranks.receive(0)) {
    const MatrixXd results =
        function(MatrixXd::Map(inputs.data(), rows, std::ssize(inputs) / rows));
    ranks.send(0, std::span(results.data(), results.size()));
  }
}

}  // namespace ligeia
