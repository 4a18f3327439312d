#include "mpi_ranks.hpp"

#include <mpi.h>
#include <sched.h>

#include <chrono>
#include <exception>
#include <thread>

#include "ligeia/core/stopwatch.hpp"

// MPI's default is to end the job at any error, so no call here returns one.
namespace ligeia {
namespace {

/// A wait longer than this is not for a sampler's step, and should not keep a core busy.
constexpr double kBusySeconds = 0.02;
constexpr std::chrono::microseconds kNap{200};

int first_core() {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  int core = 0;
  while (core < CPU_SETSIZE && !CPU_ISSET(core, &allowed)) ++core;
  return core;
}

class MpiRanks final : public Ranks {
 public:
  MpiRanks() {
    int granted = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &granted);
    MPI_Comm_rank(MPI_COMM_WORLD, &place_.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &place_.count);
    MPI_Comm machine{};
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &place_.on_machine);
    MPI_Comm neighbours{};
    MPI_Comm_split(machine, first_core(), 0, &neighbours);
    MPI_Comm_size(neighbours, &place_.sharing_cores);
    MPI_Comm_free(&neighbours);
    MPI_Comm_free(&machine);
  }

  MpiRanks(const MpiRanks&) = delete;
  MpiRanks& operator=(const MpiRanks&) = delete;

  ~MpiRanks() override {
    if (place_.rank == 0) {
      for (int other = 1; other < place_.count; ++other) MpiRanks::send(other, {});
    } else if (std::uncaught_exceptions() > 0) {
      // The leader is waiting for an answer. A rank that just leaves has the launcher end them all.
      return;
    }
    MPI_Finalize();
  }

  [[nodiscard]] Place place() const override { return place_; }

  void send(int to, std::span<const double> message) override {
    MPI_Send(message.data(), static_cast<int>(message.size()), MPI_DOUBLE, to, 0, MPI_COMM_WORLD);
  }

  std::vector<double> receive(int from) override {
    MPI_Status status{};
    const Stopwatch waited;
    for (int arrived = 0;;) {
      MPI_Iprobe(from, 0, MPI_COMM_WORLD, &arrived, &status);
      if (arrived != 0) break;
      if (waited.seconds() < kBusySeconds) {
        std::this_thread::yield();
      } else {
        std::this_thread::sleep_for(kNap);
      }
    }
    int count = 0;
    MPI_Get_count(&status, MPI_DOUBLE, &count);
    std::vector<double> message(count);
    MPI_Recv(message.data(), count, MPI_DOUBLE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return message;
  }

 private:
  Place place_;
};

}  // namespace

void ligeia_open_mpi(std::shared_ptr<Ranks>& ranks) { ranks = std::make_shared<MpiRanks>(); }

}  // namespace ligeia
