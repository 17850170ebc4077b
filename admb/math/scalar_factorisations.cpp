#include "admb/math/scalar_factorisations.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "admb/arrays/walk.hpp"
#include "admb/tape/domain_fault.hpp"

namespace admb {
namespace {

using Rows = std::vector<std::vector<dvariable>>;

/// Puts the elements of a vector or a matrix at the ends of the rows.
void join(Rows& rows, const Value& x) {
  const std::size_t width = element_count(x) / rows.size();
  std::size_t next = 0;
  for_each_vector(x, [&](const Storage& vector) {
    for (int i = 0; i < vector.size(); ++i) rows[next++ / width].emplace_back(element(vector, x.kind(), i));
  });
}

Rows rows_from(const Value& a) {
  Rows rows(a.storage().size());
  join(rows, a);
  return rows;
}

/// Gauss's elimination, which leaves the upper triangle and what stands beside it. Returns the sign of the exchanges.
/// A row stays unless another is much better, so that the recording seldom changes.
int eliminate(Rows& rows) {
  int sign = 1;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const auto size = [&](const std::vector<dvariable>& row) { return std::fabs(value(row[k])); };
    const auto best = std::ranges::max_element(rows.begin() + static_cast<std::ptrdiff_t>(k), rows.end(), {}, size);
    if (size(rows[k]) < 0.01 * size(*best)) {
      rows[k].swap(*best);
      sign = -sign;
    }
    if (size(rows[k]) == 0) break;
    for (std::size_t i = k + 1; i < rows.size(); ++i) {
      const dvariable share = rows[i][k] * (1.0 / rows[k][k]);
      for (std::size_t j = k + 1; j < rows[k].size(); ++j) rows[i][j] -= share * rows[k][j];
    }
  }
  return sign;
}

}  // namespace

void solve_singly(const Value& a, const Value& b, int columns, Cell* result) {
  Rows rows = rows_from(a);
  join(rows, b);
  eliminate(rows);
  const std::size_t n = rows.size();
  for (std::size_t i = n; i-- > 0;) {
    if (value(rows[i][i]) == 0) report_domain_fault("solve or inv: the matrix is singular");
    for (std::size_t j = n; j < n + columns; ++j) {
      for (std::size_t k = i + 1; k < n; ++k) rows[i][j] -= rows[i][k] * rows[k][j];
      result[i * columns + j - n] = (rows[i][j] *= 1.0 / rows[i][i]).cell();
    }
  }
}

dvariable log_determinant_singly(const Value& a, int& sign) {
  Rows rows = rows_from(a);
  sign = eliminate(rows);
  dvariable total = 0.0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (value(rows[i][i]) < 0) sign = -sign;
    total += log(value(rows[i][i]) < 0 ? -rows[i][i] : rows[i][i]);
  }
  return total;
}

dvar_matrix cholesky_singly(const Value& a) {
  Rows rows = rows_from(a);
  dvar_matrix lower;
  lower.allocate_like(Kind::variable, a);
  lower.initialize();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      dvariable& x = rows[i][j];
      for (std::size_t k = 0; k < j; ++k) x -= rows[i][k] * rows[j][k];
      if (i == j && !(x.cell().value > 0)) report_domain_fault("choleski_decomp: the matrix is not positive definite");
      x = i == j ? sqrt(x) : x * (1.0 / rows[j][j]);
      lower.begin()[i].begin()[j] = x.cell();
    }
  }
  return lower;
}

}  // namespace admb
