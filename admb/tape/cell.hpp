#pragma once

#include <cstddef>
#include <cstdint>

/// What the containers and a model's compiled code see of the tape.
namespace admb {

/// A variable: its value, and the slot that holds it on the tape. Slot numbers keep rising from one recording to the
/// next, so a leftover from an earlier one is a constant, like slot 0.
struct Cell {
  double value;
  std::uint64_t slot;
};

/// Set when the number in a variable is read: what follows may then depend on it in ways that no recording shows.
inline thread_local bool has_read_value = false;
/// Sets that, and has the tape note which variables they were.
void note_read(Cell variable);
void note_read(const Cell* variables, std::size_t n);

// clang-format off
#define ADMB_UNARY_OPERATIONS(X) \
  X(negate) X(exp) X(log) X(log10) X(sqrt) X(square) X(cube) X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) \
  X(sinh) X(cosh) X(tanh) X(fabs) X(sfabs) X(cumd_norm) X(capped_exp)
#define ADMB_BINARY_OPERATIONS(X) \
  X(add) X(subtract) X(multiply) X(divide) X(pow) X(atan2) X(mfexp) X(max) X(min) X(posfun) X(shortfall) \
  X(step) X(gate) X(below) X(at_least) X(equal) X(unequal) X(detach)
// clang-format on

/// rules.hpp defines the elementary operations; the last four are for the tape's own use.
enum class Op : std::uint8_t {
#define ADMB_NAME(name) name,
  ADMB_UNARY_OPERATIONS(ADMB_NAME) ADMB_BINARY_OPERATIONS(ADMB_NAME)
#undef ADMB_NAME
      sum,
  dot,
  gather,
  large
};

/// Computes an operation, and records it unless its operands are constants.
template <Op op>
Cell apply(Cell x);
template <Op op>
Cell apply(Cell a, Cell b);
template <Op op>
Cell apply_with_right(Cell a, double b);
template <Op op>
Cell apply_with_left(double a, Cell b);

/// Comparisons. One of variables leaves a guard on the tape, so that a replay notices if it would go the other way.
[[nodiscard]] bool is_below(Cell a, Cell b);
[[nodiscard]] bool is_at_least(Cell a, Cell b);
[[nodiscard]] bool is_equal(Cell a, Cell b);

/// One side of a vector operation: numbers, variables, or one value that stands for every element.
struct Operand {
  Operand(double number = 0) : scalar{number, 0} {}
  Operand(Cell variable) : scalar(variable) {}
  Operand(const double* elements) : numbers(elements) {}
  /// The elements keep their values, but may be given neighbouring slots.
  Operand(Cell* elements) : cells(elements) {}

  [[nodiscard]] bool is_scalar() const { return numbers == nullptr && cells == nullptr; }

  Cell scalar{};
  const double* numbers = nullptr;
  Cell* cells = nullptr;
};

/// result[i] = op(a[i], b[i]) for n elements, as one entry. A unary operation ignores b. `result` may be an operand.
void apply(Op op, const Operand& a, const Operand& b, int n, Cell* result);
/// The same for operands that hold no variables.
void apply(Op op, const Operand& a, const Operand& b, int n, double* result);

[[nodiscard]] double sum_values(const double* values, std::size_t n);
[[nodiscard]] double dot_values(const double* a, const double* b, std::size_t n);
[[nodiscard]] Cell sum_of(const Operand& elements, int n);
[[nodiscard]] Cell dot_of(const Operand& a, const Operand& b, int n);

/// result = a * b, where a is rows x inner and b is inner x columns, and all three lie row after row.
void product_of(const Operand& a, const Operand& b, int rows, int inner, int columns, Cell* result);
void product_of(const Operand& a, const Operand& b, int rows, int inner, int columns, double* result);

struct Kernel;

/// A kernel with its arguments, as a model calls it.
struct KernelCall {
  const Kernel& kernel;
  const char* function;  ///< The model's name for it.
  Operand arguments[3];
  int rows = 1;
  int first_row = 1;  ///< What the model calls the first observation.
};

/// The sum over the rows. An argument outside the domain gives NaN, and a message that names it.
[[nodiscard]] Cell kernel_sum(const KernelCall& call);
/// The same for single values.
[[nodiscard]] Cell kernel_at(const Kernel& kernel, const char* function, const Cell* arguments);
/// One result a row.
void kernel_rows(const KernelCall& call, Cell* result);
void kernel_rows(const KernelCall& call, double* result);

}  // namespace admb
