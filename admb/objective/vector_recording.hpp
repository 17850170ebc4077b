#pragma once

#include <algorithm>

#include "admb/objective/costs.hpp"

namespace admb {

/// Whether a recording takes noticeable time, and nearly all of that in operations on long vectors. Those are fused
/// whole, so compiling it costs only a few runs of the model's own code.
[[nodiscard]] inline bool is_vector_recording(const Tape& recording) {
  constexpr double noticeable_time = 1e6;      // 1 ms.
  constexpr std::size_t slots_a_single = 100;  // For each that a graph would take singly.
  if (recording_time(recording) < noticeable_time) return false;
  std::size_t singly = 0;
  for (const Entry& entry : recording.entries()) {
    const bool is_long = entry.count >= least_rows_to_fuse && entry.op != Op::gather;
    if (!is_long) singly += std::max<Index>(entry.count, 1);
    if (singly * slots_a_single > recording.slot_count()) return false;
  }
  return true;
}

}  // namespace admb
