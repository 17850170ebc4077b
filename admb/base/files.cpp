#include "admb/base/files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <list>

#include "admb/base/input/find_file.hpp"
#include "admb/base/partial_file.hpp"
#include "admb/base/platform.hpp"

namespace admb {
namespace {

std::list<std::filesystem::path>& input_folders() {
  static std::list<std::filesystem::path> folders;
  return folders;
}

}  // namespace

std::string read_file(const std::filesystem::path& path) {
  std::error_code problem;
  const std::uintmax_t size = std::filesystem::file_size(path, problem);
  if (problem) throw Error("cannot read " + path.string() + ": " + problem.message());
  std::string bytes;
  bytes.reserve(size);
  platform::prefer_large_pages(bytes.data(), size);
  bytes.resize(size);
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(size))) {
    throw Error("cannot read " + path.string() + ": " + std::strerror(errno));
  }
  return bytes;
}

Error cannot_write(const std::filesystem::path& path, int code) {
  return {"", "cannot write " + path.string() + ": " + std::strerror(code)};
}

void write_file(const std::filesystem::path& path, std::string_view bytes) { write_files({{path, bytes}}); }

void write_files(std::initializer_list<std::pair<std::filesystem::path, std::string_view>> files) {
  std::list<PartialFile> written;
  for (const auto& [path, bytes] : files) {
    written.emplace_back(path).append(bytes);
    written.back().close();
  }
  for (PartialFile& each : written) each.commit();
}

void require_writable(const std::filesystem::path& path) {
  PartialFile trial(path);
  trial.append("\n");
  trial.close();
}

void seek_inputs_in(const std::filesystem::path& folder) { input_folders().push_back(folder); }

std::filesystem::path input_path(const std::filesystem::path& name) {
  std::optional<std::filesystem::path> found = find_file(name);
  for (const std::filesystem::path& folder : input_folders()) {
    if (!found) found = find_file(name, folder);
  }
  return found.value_or(input_folders().empty() ? name : input_folders().back() / name);
}

std::string csv_cell(std::string_view text) {
  std::string cell = !text.empty() && text.find_first_of("=+-@\t\r\n") == 0 ? "\"'" : "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c == '\n' || c == '\r' ? ' ' : c);
  return cell + '"';
}

std::string csv_name(std::string_view name) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '[' || c == ']'; };
  return !name.empty() && std::ranges::all_of(name, is_plain) ? std::string(name) : csv_cell(name);
}

std::string csv_cell(double number) {
  if (std::isinf(number)) return number > 0 ? "Inf" : "-Inf";
  return std::isnan(number) ? "NA" : fmt::to_string(number);
}

}  // namespace admb
