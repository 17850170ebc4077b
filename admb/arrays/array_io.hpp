#pragma once

#include <ostream>

#include "admb/arrays/array.hpp"
#include "admb/arrays/array_input.hpp"
#include "admb/base/binary_stream.hpp"

namespace admb {

/// A blank before each element, and a line for each innermost row. The stream's width applies to every element.
void write(std::ostream& out, const Value& array);
void write_binary(uostream& out, const Value& array);

}  // namespace admb

template <class T, int R>
std::ostream& operator<<(std::ostream& out, const admb::Array<T, R>& array) {
  admb::write(out, array);
  return out;
}
template <class T, int R>
uostream& operator<<(uostream& out, const admb::Array<T, R>& array) {
  admb::write_binary(out, array);
  return out;
}
inline uostream& operator<<(uostream& out, const prevariable& x) { return out << value(x); }
