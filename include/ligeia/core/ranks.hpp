#pragma once

#include <memory>
#include <span>
#include <vector>

namespace ligeia {

/// The processes that an MPI launcher started, as one of them sees them. Rank 0 leads, and the
/// others answer it. When the leader's object ends, each of them is sent an empty message.
class Ranks {
 public:
  Ranks() = default;
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  virtual ~Ranks() = default;

  struct Place {
    int rank = 0;
    int count = 1;
    int on_machine = 0;     ///< Its number among its machine's ranks.
    int sharing_cores = 1;  ///< The ranks that may run on its cores, itself included.
  };
  [[nodiscard]] virtual Place place() const = 0;

  /// Messages between two ranks arrive in order.
  virtual void send(int to, std::span<const double> message) = 0;
  virtual std::vector<double> receive(int from) = 0;
};

/// Null unless a launcher started several ranks. Call it once, from the thread that will use the
/// result. Throws InputError if the launcher belongs to another MPI.
std::shared_ptr<Ranks> open_ranks();

}  // namespace ligeia
