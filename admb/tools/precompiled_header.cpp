#include "admb/tools/precompiled_header.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <map>
#include <set>
#include <sstream>

#include "admb/base/files.hpp"
#include "admb/base/platform.hpp"
#include "admb/base/renaming.hpp"
#include "admb/device/cache.hpp"

namespace admb::tools {
namespace {

namespace fs = std::filesystem;

constexpr const char* folder_prefix = "precompiled-";

/// A line for each file, which changes when the file does: its size, its time, a tab and its name.
std::string stamps_of(const std::set<std::string>& files) {
  std::string stamps;
  for (const std::string& file : files) {
    std::error_code missing;
    const auto ticks = static_cast<long long>(fs::last_write_time(file, missing).time_since_epoch().count());
    stamps += fmt::format("{} {}\t{}\n", fs::file_size(file, missing), ticks, file);
  }
  return stamps;
}

/// What follows the first `separator` in each line that starts with `start`.
std::set<std::string> names_in(const std::string& text, std::string_view start, char separator) {
  std::set<std::string> names;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.ends_with('\r')) line.pop_back();
    if (line.starts_with(start)) names.insert(line.substr(line.find(separator) + 1));
  }
  return names;
}

/// Each copy takes about 70 MB, so only the last few are kept once they have gone out of use.
void remove_old_copies(const Path& cache) {
  constexpr int always_kept = 4;
  constexpr std::chrono::hours out_of_use(24);
  std::multimap<fs::file_time_type, Path, std::greater<>> copies;
  for (const auto& entry : fs::directory_iterator(cache)) {
    if (entry.path().filename().string().starts_with(folder_prefix))
      copies.emplace(entry.last_write_time(), entry.path());
  }
  int rank = 0;
  for (const auto& [last_use, folder] : copies) {
    if (++rank > always_kept && fs::file_time_type::clock::now() - last_use > out_of_use) fs::remove_all(folder);
  }
}

/// Given `-include NAME`, both GCC and Clang take NAME.gch in its place. GCC does not look at what NAME includes.
class PrecompiledHeader {
 public:
  explicit PrecompiledHeader(const Path& folder)
      : header_(folder / "template.h"), compiled_(folder / "template.h.gch"), stamps_(folder / "stamps") {}

  [[nodiscard]] const Path& header() const { return header_; }

  [[nodiscard]] bool is_current() const {
    if (!fs::exists(stamps_)) return false;
    const std::string stamps = read_file(stamps_);
    return !stamps.empty() && stamps == stamps_of(names_in(stamps, "", '\t'));
  }

  /// Leaves it out of date if the headers do not compile, which the model's own compilation will then report.
  void make(Words command, const Path& scratch) const {
    const platform::FileLock lock(Path(header_) += ".lock");
    if (lock.is_refused()) return;
    std::cout << "Precompiling headers, for this build and later ones\n";
    fs::remove(stamps_);
    write_file(header_, "#include <contrib.h>\n");
    const Path unfinished = Path(header_) += ".unfinished";
    // -H lists each header after a row of dots.
    command.insert(command.end(), {"-H", "-x", "c++-header", "-o", unfinished.string(), header_.string()});
    const CommandResult outcome = run_for_messages(command, scratch);
    std::set<std::string> files = names_in(outcome.messages, ".", ' ');
    if (outcome.status != 0 || files.empty()) return;
    if (rename_patiently(unfinished, compiled_)) return;
    files.insert({header_.string(), compiled_.string()});
    write_file(stamps_, stamps_of(files));
  }

 private:
  Path header_, compiled_, stamps_;
};

}  // namespace

Words precompiled_header_flags(const Words& command, const Path& scratch) {
  const auto reads_a_file_first = [](const std::string& word) {
    return word.starts_with("-include") || word.starts_with("-imacros");
  };
  if (fs::exists("contrib.h") || std::ranges::any_of(command, reads_a_file_first)) return {};
  const Path cache = cache::folder_for("headers");
  if (cache.empty()) return {};
  Words version_command = compiler();
  version_command.emplace_back("-v");
  const std::string key =
      fmt::format("{}\n{}", fmt::join(command, "\n"), run_for_messages(version_command, scratch).messages);
  const Path folder = fs::absolute(cache) / fmt::format("{}{:016x}", folder_prefix, std::hash<std::string>()(key));
  const PrecompiledHeader copy(folder);
  try {
    fs::create_directory(folder);
    fs::last_write_time(folder, fs::file_time_type::clock::now());
    if (!copy.is_current()) {
      remove_old_copies(cache);
      copy.make(command, scratch);
    }
    return copy.is_current() ? Words{"-include", copy.header().string()} : Words();
  } catch (const std::runtime_error&) {
    return {};  // A cache that is full or read-only must not stop a build.
  }
}

}  // namespace admb::tools
