#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "admb/base/platform/mapped_file.hpp"

namespace admb {

/// Why a file cannot serve as an array. what() goes on from the file's name.
class NpyFault : public std::runtime_error {
 public:
  NpyFault(const std::string& text, const char* hint) : std::runtime_error(text), hint(hint) {}
  const char* hint;
};

/// An array of real numbers, integers or booleans in NumPy's .npy format, versions 1 to 3.
class NpyFile {
 public:
  /// Throws NpyFault.
  explicit NpyFile(const std::filesystem::path& file);

  [[nodiscard]] const std::vector<std::size_t>& shape() const { return shape_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Fills `to` with the elements from number `first` on, counted with the last index fastest.
  void read(std::size_t first, std::span<double> to) const;
  /// Whether the file holds them just as an array of doubles would.
  [[nodiscard]] bool is_native() const;
  /// Those doubles, which then last until the program ends, and may be written to.
  [[nodiscard]] double* keep_elements();

 private:
  void read_header(std::string_view header);
  /// Where an element lies among those of a file that has the first index fastest.
  [[nodiscard]] std::size_t place_by_columns(std::size_t number) const;

  platform::MappedFile file_;
  char* elements_ = nullptr;
  std::vector<std::size_t> shape_;
  std::size_t size_ = 1, element_bytes_ = 0;
  double (*convert_)(const char* element, bool is_swapped) = nullptr;
  bool is_double_ = false, is_swapped_ = false, is_by_columns_ = false;
};

/// Those that this program has read so far.
[[nodiscard]] std::vector<std::filesystem::path>& npy_inputs();

}  // namespace admb
