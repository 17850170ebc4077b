#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "admb/base/platform.hpp"
#include "admb/kernels/kernel.hpp"

namespace admb {

/// A number that each row works out from the inputs, which change from one run to the next.
struct RowVariable {
  enum class Kind : std::uint8_t {
    shared,   ///< The one input.
    linear,   ///< The inputs times as many neighbouring columns, from column `source`.
    gathered  ///< The input that index list `source` names for the row.
  };

  Kind kind;
  std::uint32_t first_input, inputs, source;

  /// Whether its products are worth a library's matrix routines, and too many for a work-item's registers.
  [[nodiscard]] bool is_wide() const { return kind == Kind::linear && inputs > 32; }
};

/// The data of many like rows. Columns and index lists repeat their last row up to `stride`, so that SIMD needs no
/// tail.
struct RowData {
  static constexpr std::size_t alignment = 16;

  std::size_t rows = 0, stride = 0;
  std::size_t column_count = 0, input_count = 0;
  std::unique_ptr<double[]> columns;
  std::vector<std::vector<std::uint32_t>> indices;
  std::vector<RowVariable> variables;

  /// The columns hold nothing in particular yet.
  void allocate(std::size_t row_count, std::size_t width, std::size_t index_lists) {
    rows = row_count;
    stride = (rows + alignment - 1) / alignment * alignment;
    if (stride % 64 == 0) stride += alignment;  // Otherwise the columns would contend for the same lines of the cache.
    column_count = width;
    columns.reset(new double[stride * width]);
    platform::prefer_large_pages(columns.get(), stride * width * sizeof(double));
    indices.assign(index_lists, std::vector<std::uint32_t>(stride));
  }
  [[nodiscard]] double* column(std::size_t number) const { return columns.get() + number * stride; }
};

// clang-format off
#define ADMB_ROW_UNARY_FUNCTIONS(X) \
  X(exp) X(log) X(log10) X(sqrt) X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) X(sinh) X(cosh) X(tanh) X(fabs)
#define ADMB_ROW_BINARY_FUNCTIONS(X) X(pow) X(atan2)
/// Each with its formula in the operands a, b and c, which is both C++ and OpenCL C. A comparison gives 1 or 0.
#define ADMB_ROW_OPERATORS(X) \
  X(negate, -a) X(add, a + b) X(subtract, a - b) X(multiply, a * b) X(divide, a / b) \
  X(weighted, choose(a == 0.0, 0.0, a * b)) X(choose, choose(a == 0.0, c, b)) \
  X(below, choose(a < b, 1.0, 0.0)) X(at_least, choose(a >= b, 1.0, 0.0)) X(equal, choose(a == b, 1.0, 0.0))
/// ADMB_CASE(name, formula) for all of those, where ADMB_CASE is the user's to define.
#define ADMB_ROW_CASES \
  ADMB_ROW_OPERATORS(ADMB_CASE) ADMB_ROW_UNARY_FUNCTIONS(ADMB_UNARY_CASE) ADMB_ROW_BINARY_FUNCTIONS(ADMB_BINARY_CASE)
#define ADMB_UNARY_CASE(name) ADMB_CASE(name, name(a))
#define ADMB_BINARY_CASE(name) ADMB_CASE(name, name(a, b))
// clang-format on

/// Straight-line code that runs for each row of a RowData, and how its values are added up. It knows nothing of
/// derivatives: a gradient or a Hessian is one more program.
struct RowProgram {
  static constexpr std::uint32_t none = UINT32_MAX;

  enum class Code : std::uint8_t {
    number,
    column,
    variable,
    call,
#define ADMB_NAME(name, ...) name,
    ADMB_ROW_OPERATORS(ADMB_NAME)
#undef ADMB_NAME
#define ADMB_NAME(name) name,
        ADMB_ROW_UNARY_FUNCTIONS(ADMB_NAME) ADMB_ROW_BINARY_FUNCTIONS(ADMB_NAME)
#undef ADMB_NAME
  };

  struct Step {
    Code code;
    std::array<std::uint32_t, 3> operands{none, none, none};  ///< Earlier steps.
    std::uint32_t source = 0;                                 ///< Which column, variable or call.
    double number = 0;
  };

  /// A kernel, which runs at the first of the steps that take one of its coefficients.
  struct Call {
    const Kernel* kernel;
    int order, first_variable;
    std::array<std::uint32_t, most_coefficients> steps;  ///< By coefficient.
  };

  struct Output {
    enum class Kind : std::uint8_t {
      total,   ///< The sum of the step over the rows.
      slopes,  ///< The sum of the step times the derivative of `left`, which is not shared, in each of its inputs.
      cross,   ///< The sum of the step times each column of `left` and each of `right`, row after row. If they
               ///< are one variable, only the lower triangle counts.
      by_row   ///< The step's value in each row.
    };

    Kind kind;
    std::uint32_t step;
    std::uint32_t left = none, right = none;  ///< Variables.
    std::size_t first_result = 0;

    [[nodiscard]] std::size_t size(const RowData& data) const {
      if (kind == Kind::total || kind == Kind::by_row) return kind == Kind::total ? 1 : data.rows;
      return std::size_t{data.variables[left].inputs} * (kind == Kind::cross ? data.variables[right].inputs : 1);
    }
  };

  std::vector<Step> steps;
  std::vector<Call> calls;
  std::vector<Output> outputs;
  std::size_t result_count = 0;
  int order = 0;  ///< Of the derivatives that it computes, for the profile.
};

}  // namespace admb
