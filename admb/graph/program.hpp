#pragma once

#include <memory>
#include <span>
#include <vector>

#include "admb/tape/tape.hpp"

namespace admb {

struct Loops;
class ReadValues;
class ResidentWork;

/// A recording, optimised, that runs without the code which made it. It is a tape of its own, on which the usual sweeps
/// find derivatives.
class Program {
 public:
  /// From a recording with no adjoint code, whose first variables are the inputs. It keeps the guards for which
  /// `keeps_guard` is true, and fuses sums of at least `least_rows` like terms. Throws std::length_error if the
  /// recording is too large. The last two are those of Graph::Options.
  Program(const Tape& recording, std::size_t inputs, Cell output, const std::vector<bool>& keeps_guard,
          std::size_t least_rows, const Loops* loops = nullptr, const ReadValues* read_values = nullptr);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  /// Returns the output, which is NaN if a guard fails, and fills in its gradient.
  double run(std::span<const double> inputs, std::span<double> gradient);

  /// The output alone.
  double value(std::span<const double> inputs);

  /// As the last run left it.
  [[nodiscard]] const Tape& tape() const { return tape_; }
  /// Whether it has a fused sum or an array block, which a device can hold.
  [[nodiscard]] bool has_resident_work() const { return !resident_work_.empty(); }
  /// Roughly how many nanoseconds those take on the CPU, for a gradient and for a Hessian.
  [[nodiscard]] double resident_gradient_time() const;
  [[nodiscard]] double resident_hessian_time() const;

 private:
  OwnTape tape_;
  std::vector<std::unique_ptr<ResidentWork>> resident_work_;
  Index output_ = 0;
};

}  // namespace admb
