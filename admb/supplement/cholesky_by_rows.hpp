#pragma once

#include <algorithm>
#include <optional>

#include "admb/math/elementary.hpp"

namespace admb {

/// Cholesky's method from single values, for the forms that step in at a pivot. It fills `lower`, which starts as
/// zeros, from the elements of `matrix` within `bandwidth` of the diagonal, on or below it.
///
/// `accept` is given each squared pivot, and returns the one to use, or nothing to stop. The result says whether the
/// factor is complete.
template <class Matrix, class Lower, class Accept>
bool cholesky_by_rows(const Matrix& matrix, const Lower& lower, int bandwidth, const Accept& accept) {
  using Number = decltype(lower(0, 0) * 1.0);
  using std::sqrt;
  for (int i = matrix.indexmin(); i <= matrix.indexmax(); ++i) {
    const int first = std::max(matrix.indexmin(), i - bandwidth + 1);
    for (int j = first; j <= i; ++j) {
      Number rest = matrix(i, j);
      for (int k = first; k < j; ++k) rest -= lower(i, k) * lower(j, k);
      if (j < i) {
        lower(i, j) = rest / lower(j, j);
        continue;
      }
      const std::optional<Number> pivot = accept(rest);
      if (!pivot) return false;
      lower(i, i) = sqrt(*pivot);
    }
  }
  return true;
}

/// The plain rule for cholesky_by_rows: stop at a pivot that is not above 0.
inline constexpr auto if_positive = [](const auto& pivot) { return pivot > 0 ? std::optional(pivot) : std::nullopt; };

/// The x with L x = b, and that with L' x = b, where L is zero beyond `bandwidth` of its diagonal.
template <class Vector, class Lower>
Vector forward_substitute(const Lower& lower, int bandwidth, const Value& b) {
  Vector x;
  assign(x, b);
  require_same_range("solve, over the rows of its two arguments,", dvector(lower.indexmin(), lower.indexmax()), x);
  for (int i = x.indexmin(); i <= x.indexmax(); ++i) {
    for (int j = std::max(x.indexmin(), i - bandwidth + 1); j < i; ++j) x(i) -= lower(i, j) * x(j);
    x(i) /= lower(i, i);
  }
  return x;
}
template <class Vector, class Lower>
Vector back_substitute(const Lower& lower, int bandwidth, const Value& b) {
  Vector x;
  assign(x, b);
  require_same_range("solve, over the rows of its two arguments,", dvector(lower.indexmin(), lower.indexmax()), x);
  for (int i = x.indexmax(); i >= x.indexmin(); --i) {
    for (int j = i + 1; j <= std::min(x.indexmax(), i + bandwidth - 1); ++j) x(i) -= lower(j, i) * x(j);
    x(i) /= lower(i, i);
  }
  return x;
}

}  // namespace admb
