#pragma once

#include <initializer_list>

#include "admb/arrays/array.hpp"
#include "admb/base/adstring.hpp"

/// A model that is built as a library, as R calls it with .C(). The caller passes an address for each dll_ object, in
/// the order of their declarations, and then its flags. An array's elements lie as in R, first index fastest.
namespace admb {

/// Runs a model's program with the flags in the first string of `options`. An error is printed, and ends only the call.
void call_as_library(int (*program)(int, char**), const char* name, char** options,
                     std::initializer_list<void*> addresses);

/// Gives an object the caller's next argument, and notes where its last values are to go.
void take_argument(const char* name, int& number);
void take_argument(const char* name, double& number);
void take_argument(const char* name, const prevariable& variable);
void take_argument(const char* name, adstring& text);
void take_array_argument(const char* name, const Value& array);
template <class T, int R>
void take_argument(const char* name, const Array<T, R>& array) {
  take_array_argument(name, array);
}

/// Hands those last values to the caller, if there is one.
void return_arguments();

}  // namespace admb
