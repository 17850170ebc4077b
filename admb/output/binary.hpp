#pragma once

#include <span>
#include <string>
#include <string_view>

/// ADMB's binary files hold 4-byte integers and 8-byte doubles as they lie in memory.
namespace admb {

[[nodiscard]] inline std::string bytes_of_int(long long value) {
  const auto narrow = static_cast<int>(value);
  return {reinterpret_cast<const char*>(&narrow), sizeof narrow};
}

/// A view of the same memory.
[[nodiscard]] inline std::string_view bytes_of(std::span<const double> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

}  // namespace admb
