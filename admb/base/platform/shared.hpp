#pragma once

#include <cstdlib>
#include <cstring>

#include "admb/base/error.hpp"
#include "admb/base/platform.hpp"

/// What posix.cpp and windows.cpp have in common.
namespace admb::platform {

/// An argv, which lasts as long as `words`.
inline std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Empty if the variable is not set.
inline std::filesystem::path path_in_environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

inline Error cannot_start(const std::string& program, int code) {
  return {"", "cannot run " + program + ": " + std::strerror(code)};
}

}  // namespace admb::platform
