#pragma once

#include <optional>
#include <span>
#include <vector>

#include "admb/tape/tape.hpp"

namespace admb {

/// Appends sums of slots times coefficients, not yet computed, and returns the first. Sum i takes the terms from
/// ends[i - 1], or 0, up to ends[i].
Index append_sums(Tape& tape, std::span<const Index> ends, std::span<const Index> slots,
                  std::span<const double> coefficients);

/// What append_sums() was given.
struct SumTerms {
  const LargeOperation* sums;
  std::span<const Index> slots;
  std::span<const double> coefficients;

  [[nodiscard]] std::vector<Index> ends(std::size_t count) const;
};
/// Nothing if the operation is of another kind.
[[nodiscard]] std::optional<SumTerms> sums_in(const LargeOperation& operation);

}  // namespace admb
