#pragma once

#include "admb/tape/tape.hpp"

namespace admb {

/// Part of a program whose data stays where it is computed, and which is one entry on the program's tape.
class ResidentWork {
 public:
  virtual ~ResidentWork() = default;

  /// Appends it, on inputs in neighbouring slots, and returns its first result. This object must outlive that
  /// recording.
  virtual Index append_to(Tape& tape, Index first_input) = 0;

  /// Roughly how many nanoseconds a gradient and a Hessian take on the CPU.
  [[nodiscard]] virtual double gradient_time() const = 0;
  [[nodiscard]] virtual double hessian_time() const = 0;
};

}  // namespace admb
