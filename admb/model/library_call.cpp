#include "admb/model/library_call.hpp"

#include <fmt/format.h>

#include <cstring>
#include <functional>
#include <iterator>
#include <sstream>
#include <vector>

#include "admb/arrays/walk.hpp"
#include "admb/base/error.hpp"

namespace admb {
namespace {

/// The call that is running.
struct LibraryCall {
  std::vector<void*> addresses;
  std::size_t taken = 0;
  std::vector<std::function<void()>> returns;
};
LibraryCall library_call;

template <class T>
T* next_address(const char* name) {
  if (library_call.taken == library_call.addresses.size()) {
    throw Error(
        fmt::format("{} is an argument of a library; build the model with admb -d, and call it from R or C", name));
  }
  return static_cast<T*>(library_call.addresses[library_call.taken++]);
}

template <class T>
void take_number(const char* name, T& number) {
  T* const address = next_address<T>(name);
  number = *address;
  library_call.returns.emplace_back([address, &number] { *address = number; });
}

/// Calls visit(vector, offset, place) for each element, where `place` counts with the first index fastest.
template <class Visit>
void in_order_of_r(const Value& array, std::size_t first, std::size_t stride, const Visit& visit) {
  const Storage& storage = array.storage();
  for (int i = 0; i < storage.size(); ++i) {
    if (array.rank() == 1) {
      visit(storage, i, first + i * stride);
    } else {
      in_order_of_r(array.at(storage.indexmin() + i), first + i * stride, stride * storage.size(), visit);
    }
  }
}

template <class T>
void take_elements(const char* name, const Value& array) {
  T* const elements = next_address<T>(name);
  std::size_t needed = 0;
  in_order_of_r(array, 0, 1, [&](const Storage&, int, std::size_t place) { needed = std::max(needed, place + 1); });
  if (needed != element_count(array))
    throw Error(fmt::format("{} is an argument of a library, so it cannot be ragged", name));
  in_order_of_r(array, 0, 1, [&](const Storage& vector, int offset, std::size_t place) {
    set_element(vector, array.kind(), offset, {static_cast<double>(elements[place]), 0});
  });
  library_call.returns.emplace_back([array, elements, needed] {
    in_order_of_r(array, 0, 1, [&](const Storage& vector, int offset, std::size_t place) {
      if (place < needed) elements[place] = static_cast<T>(element(vector, array.kind(), offset).value);
    });
  });
}

}  // namespace

void call_as_library(int (*program)(int, char**), const char* name, char** options,
                     std::initializer_list<void*> addresses) {
  std::istringstream line(std::string(name) + ' ' + (options != nullptr && *options != nullptr ? *options : ""));
  std::vector<std::string> words(std::istream_iterator<std::string>(line), {});
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  library_call = {addresses};
  report_errors(program, static_cast<int>(words.size()), arguments.data());
  library_call = {};
}

void take_argument(const char* name, int& number) { take_number(name, number); }
void take_argument(const char* name, double& number) { take_number(name, number); }
void take_argument(const char* name, const prevariable& variable) { take_number(name, variable.cell().value); }

void take_argument(const char* name, adstring& text) {
  char* const letters = *next_address<char*>(name);
  text = letters;
  // The caller's string cannot grow.
  library_call.returns.emplace_back([letters, &text] { std::strncpy(letters, text, std::strlen(letters)); });
}

void take_array_argument(const char* name, const Value& array) {
  if (array.kind() == Kind::integer) return take_elements<int>(name, array);
  take_elements<double>(name, array);
}

void return_arguments() {
  for (const auto& hand_back : library_call.returns) hand_back();
}

}  // namespace admb
