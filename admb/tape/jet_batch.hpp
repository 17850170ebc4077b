#pragma once

#include <optional>

#include "admb/kernels/kernel.hpp"
#include "admb/tape/tape.hpp"

namespace admb {

/// A jet has no variable for its kernel's first argument if that is a constant, as an observation is.
[[nodiscard]] constexpr int first_variable_of(const Kernel& kernel, bool starts_with_constant) {
  return kernel.arity > 1 && starts_with_constant ? 1 : 0;
}

/// Appends a batch, not yet computed, whose results are a kernel's value and its partials up to the second: `rows`
/// slots for each, in the order of a JetLayout. Returns the first. Only the reverse sweep differentiates it, with the
/// kernel's third partials.
Index append_jets(Tape& tape, const Kernel& kernel, std::span<const Range> arguments, Index rows);

/// The kernel, arguments and rows of such a batch, as for a batch of the kernel alone. Nothing for another operation.
[[nodiscard]] std::optional<Outline> jets_in(const LargeOperation& operation);

}  // namespace admb
