#include "admb/base/files.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <random>

#include "admb/base/error.hpp"
#include "admb/base/platform.hpp"

namespace admb {
namespace {

std::filesystem::path& input_folder() {
  static std::filesystem::path folder;
  return folder;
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

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  std::filesystem::path partial = path;
  partial += "." + std::to_string(std::random_device()()) + ".partial";  // Another run may write the same file.
  std::ofstream out(partial, std::ios::binary);
  out.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  out.close();
  std::error_code problem(out ? 0 : errno, std::generic_category());
  if (out) std::filesystem::rename(partial, path, problem);
  if (out && !problem) return;
  const std::string reason = problem.message();
  std::filesystem::remove(partial, problem);
  throw Error("", "cannot write " + path.string() + ": " + reason);
}

void seek_inputs_in(const std::filesystem::path& folder) { input_folder() = folder; }

std::filesystem::path input_path(const std::filesystem::path& name) {
  std::error_code ignored;
  return std::filesystem::exists(name, ignored) ? name : input_folder() / name;
}

std::string csv_cell(std::string_view text) {
  std::string cell = !text.empty() && text.find_first_of("=+-@\t\r\n") == 0 ? "\"'" : "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c == '\n' || c == '\r' ? ' ' : c);
  return cell + '"';
}

std::string csv_cell(double number) {
  if (std::isinf(number)) return number > 0 ? "Inf" : "-Inf";
  return std::isnan(number) ? "NA" : fmt::to_string(number);
}

}  // namespace admb
