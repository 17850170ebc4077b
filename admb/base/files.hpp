#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "admb/base/error.hpp"

namespace admb {

/// A file's bytes. Throws, naming the file and the reason, if it cannot be read.
[[nodiscard]] std::string read_file(const std::filesystem::path& path);

/// Replaces a file, whole or not at all. Throws, leaving the old one as it was, if it cannot.
void write_file(const std::filesystem::path& path, std::string_view bytes);
/// The same for files that belong together: none is replaced until all have been written.
void write_files(std::initializer_list<std::pair<std::filesystem::path, std::string_view>> files);
/// Throws as write_file() would in a full or read-only folder, and changes nothing.
void require_writable(const std::filesystem::path& path);
/// `code` is a value of errno.
[[nodiscard]] Error cannot_write(const std::filesystem::path& path, int code);

/// Has input_path() look in `folder` for what the current folder lacks.
void seek_inputs_in(const std::filesystem::path& folder);
/// Where to read an input file that a model or a flag names, however Windows would let it be spelt; see find_file().
/// If there is no such file, the result does not exist.
[[nodiscard]] std::filesystem::path input_path(const std::filesystem::path& name);

/// Text as one cell of a CSV file, which no spreadsheet takes for a formula.
[[nodiscard]] std::string csv_cell(std::string_view text);
/// The same, but with no quotes if it is a plain name, such as SSB[1990].
[[nodiscard]] std::string csv_name(std::string_view name);
/// A number as one, with every digit that it needs; NA if it is NaN.
[[nodiscard]] std::string csv_cell(double number);

/// The length of the UTF-8 byte-order mark that `text` starts with: 3 or 0.
[[nodiscard]] inline std::size_t byte_order_mark(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? 3 : 0;
}

}  // namespace admb
