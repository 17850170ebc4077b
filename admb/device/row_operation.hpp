#pragma once

#include <cstdint>
#include <span>

namespace admb {

/// A grouped reduction or another operation on the rows of a matrix m, which lies row after row, as its result does.
/// docs/rows.md gives the formulas. Whoever fills one in has checked its lists.
struct RowOperation {
  enum class Kind : std::uint8_t {
    sum,
    mean,
    min,
    max,
    median,
    select_rows,
    select_columns,
    ensure_nonzero,
    normalize,
    normalize_with_log,
    lstm  ///< It alone has a second operand, w: three rows, a fifth as wide as m.
  };

  const char* name;  ///< What a model calls it.
  Kind kind;
  std::size_t rows, columns;  ///< Of m.
  /// Counted from 0: the rows or columns to select, or the rows in order of their groups.
  std::span<const std::uint32_t> picks;
  std::span<const std::uint32_t> starts;  ///< Of each group among the picks, and then their end.
  std::size_t block = 0;                  ///< Unless it is 0, groups are blocks of so many rows, and have no lists.
  double number = 0;                      ///< The least size of an element, or a row's root mean square.

  [[nodiscard]] bool is_grouped() const { return kind <= Kind::median; }
  /// Group g has the rows member(k), for k from start(g) to before start(g + 1).
  [[nodiscard]] std::size_t start(std::size_t g) const {
    return block == 0 ? starts[g] : g * block < rows ? g * block : rows;
  }
  [[nodiscard]] std::size_t member(std::size_t k) const { return block == 0 ? picks[k] : k; }

  [[nodiscard]] std::size_t result_rows() const {
    if (is_grouped()) return block == 0 ? starts.size() - 1 : (rows + block - 1) / block;
    return kind == Kind::select_rows ? picks.size() : rows;
  }
  [[nodiscard]] std::size_t result_columns() const {
    if (kind == Kind::select_columns) return picks.size();
    return kind == Kind::lstm ? columns / 5 * 2 : columns + (kind == Kind::normalize_with_log ? 1 : 0);
  }
  [[nodiscard]] std::size_t m_size() const { return rows * columns; }
  [[nodiscard]] std::size_t w_size() const { return kind == Kind::lstm ? columns / 5 * 3 : 0; }
  [[nodiscard]] std::size_t result_size() const { return result_rows() * result_columns(); }
};

/// What stands for the log of a zero row's root mean square: that of the least normal double.
constexpr double log_of_zero_row = -708.3964185322641;

/// The root mean square of n numbers, whose squares may overflow or underflow; 0 if they are on average subnormal.
[[nodiscard]] double root_mean_square(const double* x, std::size_t n);

/// With SIMD and threads. No result depends on the number of threads.
void compute_on_cpu(const RowOperation& operation, const double* m, const double* w, double* result);

}  // namespace admb
