#pragma once

#include "admb/device/sweep_program.hpp"
#include "admb/laplace/resident/tape_runs.hpp"

namespace admb {

/// The host runs some entries, and then the device a segment.
struct Turn {
  std::vector<std::span<const Entry>> on_host;
  std::optional<std::size_t> segment;
  std::vector<Index> inputs, outputs;  ///< The segment's, as slots of the host's tape.
};

/// How the host and a device run a staged tape together.
struct SweepPlan {
  SweepPlan(const Tape& tape, const TapeRuns& runs, std::size_t part_count);

  SweepProgram program;
  std::vector<std::vector<Turn>> turns;  ///< By part.
};

}  // namespace admb
