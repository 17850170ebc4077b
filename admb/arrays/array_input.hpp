#pragma once

#include <istream>

#include "admb/arrays/array.hpp"
#include "admb/base/binary_stream.hpp"
#include "admb/base/cifstream.hpp"

namespace admb {

/// Elements in order, last index fastest. From a cifstream, errors call the array `name`.
void read(std::istream& in, const Value& array, const char* name = nullptr);
void read_binary(uistream& in, const Value& array);

/// Makes `table` the rows of a text file, each as long as its line.
void read_table(dmatrix& table, const char* file, const char* name);

}  // namespace admb

template <class T, int R>
std::istream& operator>>(std::istream& in, const admb::Array<T, R>& array) {
  admb::read(in, array);
  return in;
}
template <class T, int R>
cifstream& operator>>(cifstream& in, const admb::Array<T, R>& array) {
  admb::read(in, array);
  return in;
}
template <class T, int R>
uistream& operator>>(uistream& in, const admb::Array<T, R>& array) {
  admb::read_binary(in, array);
  return in;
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
