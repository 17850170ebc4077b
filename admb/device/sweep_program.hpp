#pragma once

#include <span>
#include <variant>

#include "admb/device/row_program.hpp"

namespace admb {

/// The long operations of a tape, for a device that keeps their values and adjoints from one sweep to the next. Each
/// number has a *place*, in the values and in the adjoints alike. The host runs the short operations, between the
/// program's segments.
struct SweepProgram {
  using Place = std::uint32_t;

  /// What one element of a step computes.
  struct Formula {
    std::size_t arity;
    /// Its variables are the operands, and it has an output for each result.
    RowProgram results;
    /// Its variables are the operands and then the results' adjoints. An output is the adjoint of operand `left`.
    RowProgram slopes;
  };

  struct Operand {
    /// As in sweeps.cl.
    enum class Kind : std::uint32_t {
      run,     ///< Neighbouring values from `first`.
      shared,  ///< The one value there.
      listed,  ///< The values at the places that lie in the program's lists from `first`.
      constant_run,
      shared_constant
    };
    static constexpr Place in_place = UINT32_MAX;

    Kind kind = Kind::shared_constant;
    std::uint32_t first = 0;
    /// Where each element leaves its share of the adjoints, to be collected after the launch. With `in_place` it adds
    /// that share to the adjoint itself, which no other element of the launch may then touch.
    Place shares = in_place;

    [[nodiscard]] bool varies() const { return kind < Kind::constant_run; }
  };

  /// A formula, element by element. Its results lie one after another, `count` places each. A device reads this as is.
  struct Step {
    std::uint32_t formula, count;
    Place result;
    std::array<Operand, most_kernel_arguments> operands;
  };
  /// Steps that run in one launch: element i of each reads, of the others' results, at most element i.
  using Steps = std::vector<Step>;

  /// Sum i is that of the values at `sources` times `weights`, from starts[i] to before starts[i + 1].
  struct Sums {
    Place result;
    std::vector<std::uint32_t> starts{0};
    std::vector<Place> sources;
    std::vector<double> weights;  ///< Empty if all are 1.
  };

  /// The host's inputs and outputs lie in neighbouring places. The outputs are the results of the last Sums.
  struct Segment {
    Place first_input = 0, first_output = 0;
    std::vector<std::variant<Steps, Sums>> work;
  };

  std::size_t place_count = 0;
  std::vector<double> first_values;  ///< Of the first places, which never change.
  std::vector<double> constants{0};
  std::vector<Place> lists;
  std::vector<Formula> formulas;
  std::vector<Segment> segments;
};

}  // namespace admb
