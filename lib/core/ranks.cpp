#include "ligeia/core/ranks.hpp"

#include <cstdlib>
#include <string>

#include "ligeia/core/error.hpp"
#include "module.hpp"
#include "mpi_ranks.hpp"

namespace ligeia {
namespace {

/// As MPICH, Intel MPI and Slurm say it, or Open MPI.
int launched_ranks() {
  for (const char* name : {"PMI_SIZE", "OMPI_COMM_WORLD_SIZE"}) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread sets it.
    if (const char* count = std::getenv(name)) return std::stoi(count);
  }
  return 1;
}

}  // namespace

std::shared_ptr<Ranks> open_ranks() {
  const int launched = launched_ranks();
  if (launched < 2) return nullptr;
  std::shared_ptr<Ranks> ranks;
  from_module<decltype(ligeia_open_mpi)>("libligeia_mpi.so", "ligeia_open_mpi")(ranks);
  if (ranks->place().count != launched) {
    throw InputError(
        "{} ranks were launched, but they cannot reach each other; use the mpirun of the MPI that "
        "Ligeia was built with",
        launched);
  }
  return ranks;
}

}  // namespace ligeia
