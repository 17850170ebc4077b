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
/// A template, so that a model can bring its own copy of ADMB's gdbprintlib.cpp.
template <class = void>
void pad() {}

/// The same in scientific notation, and with 12 digits.
template <class X, class... Indices>
void pads(const X& x, Indices... indices) {
  cout << setscientific() << setprecision(5);
  pad(x, indices...);
}
template <class X, class... Indices>
void padp(const X& x, Indices... indices) {
  cout << setprecision(12);
  pad(x, indices...);
}

template <class X>
void padsum(const X& x) {
  pad(sum(x));
}
