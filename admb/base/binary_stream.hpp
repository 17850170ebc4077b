#pragma once

#include <fstream>
#include <type_traits>

#include "admb/base/side_effects.hpp"

/// A file of numbers as they lie in memory, with nothing between them.
class uostream : public std::ofstream {
 public:
  uostream() = default;
  explicit uostream(const char* file, std::ios::openmode mode = std::ios::out, int /*protection*/ = 0) {
    open(file, mode);
  }
  void open(const char* file, std::ios::openmode mode = std::ios::out, int /*protection*/ = 0) {
    std::ofstream::open(file, mode | binary);
  }

  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
  uostream& operator<<(T number) {
    admb::note_output();
    write(reinterpret_cast<const char*>(&number), sizeof number);
    return *this;
  }
};

/// Reads what a uostream wrote.
class uistream : public std::ifstream {
 public:
  uistream() = default;
  explicit uistream(const char* file, std::ios::openmode mode = std::ios::in, int /*protection*/ = 0) {
    open(file, mode);
  }
  void open(const char* file, std::ios::openmode mode = std::ios::in, int /*protection*/ = 0) {
    std::ifstream::open(file, mode | binary);
  }

  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
  uistream& operator>>(T& number) {
    read(reinterpret_cast<char*>(&number), sizeof number);
    return *this;
  }
};
