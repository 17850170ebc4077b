#pragma once

#include <span>

#include "admb/tape/tape.hpp"

namespace admb {

/// Appends sums of slots times coefficients, not yet computed, and returns the first. Sum i takes the terms from
/// ends[i - 1], or 0, up to ends[i].
Index append_sums(Tape& tape, std::span<const Index> ends, std::span<const Index> slots,
                  std::span<const double> coefficients);

}  // namespace admb
