#include "admb/process/launch.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

namespace admb {
namespace {

/// The value of the first of these variables that is set; null if none is.
const char* first_set(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name)) return value;
  }
  return nullptr;
}

}  // namespace

std::optional<Launch> find_launch() {
  // Open MPI, PMIx and PMI, and so MPICH and srun --mpi, set the first three.
  const char* mpi_rank = first_set({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"});
  const char* rank = mpi_rank != nullptr ? mpi_rank : first_set({"SLURM_PROCID"});
  if (rank == nullptr) return std::nullopt;
  Launch launch{.rank = std::atoi(rank), .has_mpi = mpi_rank != nullptr};

  const char* copies = first_set({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"});
  // A batch script has SLURM_NTASKS too, though it runs once. Only the tasks of srun belong to a step.
  if (copies == nullptr && first_set({"SLURM_STEP_ID", "SLURM_STEPID"}) != nullptr)
    copies = first_set({"SLURM_NTASKS"});
  launch.copies = std::max(copies != nullptr ? std::atoi(copies) : 1, launch.rank + 1);

  if (const char* folder = first_set({"OMPI_MCA_initial_wdir", "SLURM_SUBMIT_DIR"})) {
    std::error_code ignored;
    launch.is_in_common_folder = std::filesystem::equivalent(folder, ".", ignored);
  }
  return launch;
}

}  // namespace admb
