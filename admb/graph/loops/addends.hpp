#pragma once

#include <vector>

#include "admb/tape/tape.hpp"

namespace admb {

/// weight * slot + offset, as a part of a recording's output.
struct Addend {
  Index slot;
  Index place;  ///< The entry at which the model added it, as far as that can be told.
  double weight;
  double offset;
};

/// A recording's output as a sum. The additions and scalings that lead to it are undone, through however many running
/// totals and short vectors of them, so that it no longer matters which total a term went into.
struct Addends {
  /// `output` is a slot; the tape has `inputs` inputs.
  Addends(const Tape& tape, std::size_t inputs, Index output);

  std::vector<Addend> terms;  ///< In the order of their places.
  double offset = 0;
  /// By slot, whether an entry far behind it reads it, as the passes of a loop read what was computed before the loop.
  std::vector<bool> is_read_from_afar;
  std::size_t entries_behind = 0;  ///< How many entries compute the terms and the guards.
};

}  // namespace admb
