#pragma once

#include <istream>
#include <ostream>

#include "admb/arrays/array.hpp"
#include "admb/base/binary_stream.hpp"
#include "admb/base/cifstream.hpp"

namespace admb {

/// A blank before each element, and a line for each innermost row. The stream's width applies to every element.
void write(std::ostream& out, const Value& array);
/// Elements in order, last index fastest. From a cifstream, errors call the array `name`.
void read(std::istream& in, const Value& array, const char* name = nullptr);
void write_binary(uostream& out, const Value& array);
void read_binary(uistream& in, const Value& array);

/// Makes `table` the rows of a text file, each as long as its line.
void read_table(dmatrix& table, const char* file, const char* name);

}  // namespace admb

template <class T, int R>
std::ostream& operator<<(std::ostream& out, const admb::Array<T, R>& array) {
  return admb::write(out, array), out;
}
template <class T, int R>
uostream& operator<<(uostream& out, const admb::Array<T, R>& array) {
  return admb::write_binary(out, array), out;
}
inline uostream& operator<<(uostream& out, const prevariable& x) { return out << value(x); }

template <class T, int R>
std::istream& operator>>(std::istream& in, const admb::Array<T, R>& array) {
  return admb::read(in, array), in;
}
template <class T, int R>
cifstream& operator>>(cifstream& in, const admb::Array<T, R>& array) {
  return admb::read(in, array), in;
}
template <class T, int R>
uistream& operator>>(uistream& in, const admb::Array<T, R>& array) {
  return admb::read_binary(in, array), in;
}

#define ADMB_READ_VARIABLE(Stream)                              \
  inline Stream& operator>>(Stream& in, const prevariable& x) { \
    x.cell() = {};                                              \
    return in >> value(x);                                      \
  }
ADMB_READ_VARIABLE(std::istream)
ADMB_READ_VARIABLE(cifstream)
ADMB_READ_VARIABLE(uistream)
#undef ADMB_READ_VARIABLE
