#pragma once

#include <optional>

namespace admb {

/// How a launcher such as mpirun or srun started this copy of the program, as its environment tells.
struct Launch {
  int rank = 0;
  int copies = 1;        ///< 1 also where the launcher does not say.
  bool has_mpi = false;  ///< Whether the copies can reach one another: srun without --mpi gives them no way to.
  /// False if a script between the launcher and the program has changed folder, as to give each copy its own.
  bool is_in_common_folder = true;
};

/// Nothing without a launcher.
[[nodiscard]] std::optional<Launch> find_launch();

}  // namespace admb
