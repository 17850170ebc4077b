#include "admb/tools/header_search.hpp"

#include <set>
#include <sstream>

#include "admb/base/files.hpp"
#include "admb/base/input/find_file.hpp"

namespace admb::tools {
namespace {

namespace fs = std::filesystem;

void write_forwarder(const Path& forwarder, const Path& header) {
  fs::create_directories(forwarder.parent_path());
  write_file(forwarder, "#include \"" + fs::absolute(header).generic_string() + "\"\n");
}

/// Whether the current folder has a file, such as the program of new.tpl, that #include <new> would take.
bool hides_standard_header() {
  std::istringstream names(
      "algorithm any array atomic bit bitset chrono compare complex concepts deque exception filesystem format "
      "functional future iterator limits list locale map memory mutex new numbers numeric optional queue random ranges "
      "ratio regex set span stack string thread tuple utility valarray variant vector version");
  for (std::string name; names >> name;) {
    if (fs::is_regular_file(name)) return true;
  }
  return false;
}

/// The name that a line includes, with either kind of quotes; empty if it is no #include.
std::string included_name(const std::string& line) {
  const std::size_t hash = line.find_first_not_of(" \t");
  if (hash == std::string::npos || line[hash] != '#') return "";
  const std::size_t word = line.find_first_not_of(" \t", hash + 1);
  if (word == std::string::npos || !std::string_view(line).substr(word).starts_with("include")) return "";
  const std::size_t open = line.find_first_of("\"<", word);
  const std::size_t close = open == std::string::npos ? open : line.find_first_of("\">", open + 1);
  return close == std::string::npos ? "" : line.substr(open + 1, close - open - 1);
}

/// Follows a user's includes, and forwards each name that is found only by another spelling.
class Respeller {
 public:
  /// Names may start with "..", so the folder to search lies as deep within `root` as they are likely to climb.
  explicit Respeller(const Path& root) : root_(root), folder_(root / "1/2/3/4/5/6") {}

  [[nodiscard]] const Path& folder() const { return folder_; }

  void follow(const Path& file) {
    if (!seen_.insert(fs::canonical(file)).second) return;
    std::istringstream lines(read_file(file));
    for (std::string line; std::getline(lines, line);) {
      const Path name = included_name(line);
      if (!name.empty()) follow_name(name, file.parent_path());
    }
  }

 private:
  void follow_name(const Path& name, const Path& beside) {
    for (const Path& place : {beside, Path()}) {
      if (!fs::is_regular_file(place / name)) continue;
      follow(place / name);
      return;
    }
    if (fs::exists(installed_headers() / name)) return;
    for (const Path& place : {beside, Path(), installed_headers()}) {
      const std::optional<Path> found = find_file(name, place);
      if (!found || !fs::is_regular_file(*found)) continue;
      const Path forwarder = (folder_ / name).lexically_normal();
      if (!forwarder.string().starts_with((root_ / "").string())) return;
      fs::create_directories(folder_);
      write_forwarder(forwarder, *found);
      if (place != installed_headers()) follow(*found);
      return;
    }
  }

  Path root_, folder_;
  std::set<Path> seen_;
};

}  // namespace

Words header_search_flags(const Path& source, const Path& scratch) {
  Words flags;
  if (fs::is_directory("admb")) {
    for (const auto& entry : fs::recursive_directory_iterator(installed_headers() / "admb")) {
      const Path name = entry.path().lexically_relative(installed_headers());
      if (entry.is_regular_file() && fs::exists(name)) write_forwarder(scratch / "ours" / name, entry.path());
    }
    flags.push_back("-I" + (scratch / "ours").string());
  }
  if (hides_standard_header()) {
    flags.insert(flags.end(), {"-iquote", ".", "-idirafter", "."});
  } else {
    flags.emplace_back("-I.");
  }

  Respeller respeller((scratch / "respelt").lexically_normal());
  respeller.follow(source);
  // It is searched last, so that it changes nothing which compiles without it.
  if (fs::exists(respeller.folder())) flags.insert(flags.end(), {"-idirafter", respeller.folder().string()});
  return flags;
}

}  // namespace admb::tools
