#pragma once

#include "admb/tape/cell.hpp"

/// The second and third partials of an elementary operation, from the first ones of tape/rules.hpp.
namespace admb {

/// Where a partial in operands i <= j <= k stands among those of its order. A kernel's jet has the same order.
[[nodiscard]] constexpr int place_of_pair(int i, int j) { return j * (j + 1) / 2 + i; }
[[nodiscard]] constexpr int place_of_triple(int i, int j, int k) {
  return k * (k + 1) * (k + 2) / 6 + place_of_pair(i, j);
}

/// An operation at its operands, with its result. The partials in an operand that is not live have no meaning.
struct OperationAt {
  Op op;
  double a, b, result;
  bool a_is_live, b_is_live;
};

void find_second_partials(const OperationAt& at, double* partials);
void find_third_partials(const OperationAt& at, double* partials);

}  // namespace admb
