#include "admb/base/input/find_file.hpp"

#include <algorithm>
#include <set>
#include <string>

#include "admb/base/error.hpp"

namespace admb {
namespace {

bool is_present(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

/// The entry of `folder` that has this name, in whatever case.
std::optional<std::filesystem::path> find_entry(const std::filesystem::path& folder,
                                                const std::filesystem::path& name) {
  if (is_present(folder / name)) return folder / name;
  std::set<std::filesystem::path> fitting;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder.empty() ? "." : folder, ignored)) {
    const std::filesystem::path spelling = entry.path().filename();
    if (equal_but_for_case(spelling.string(), name.string())) fitting.insert(folder / spelling);
  }
  if (fitting.empty()) return std::nullopt;
  if (fitting.size() > 1) {
    throw Error("there is no file " + (folder / name).string() + ", and it could mean either " +
                fitting.begin()->string() + " or " + fitting.rbegin()->string() + "; rename one of them");
  }
  return *fitting.begin();
}

}  // namespace

bool equal_but_for_case(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return std::ranges::equal(a, b, {}, lower, lower);
}

std::optional<std::filesystem::path> find_file(const std::filesystem::path& name, const std::filesystem::path& folder) {
  if (is_present(folder / name)) return folder / name;
  std::string text = name.string();
  text.erase(text.find_last_not_of("\" \t\r,;") + 1);
  text.erase(0, text.find_first_not_of('"'));
  std::ranges::replace(text, '\\', '/');
  if (text.empty()) return std::nullopt;

  std::optional<std::filesystem::path> found = folder;
  for (const std::filesystem::path& part : std::filesystem::path(text)) {
    found = find_entry(*found, part);
    if (!found) break;
  }
  return found;
}

}  // namespace admb
