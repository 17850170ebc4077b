// Prints a variable, or an array or part of one, as in pad(m, 3).
#pragma once

#include "fvar.hpp"

template <class X, class... Indices>
void pad(const X& x, Indices... indices) {
  if constexpr (sizeof...(indices) == 0) {
    cout << x << endl;
  } else {
    cout << x(indices...) << endl;
  }
}
