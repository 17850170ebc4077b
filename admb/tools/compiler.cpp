#include "admb/tools/compiler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <random>
#include <sstream>

#include "admb/base/error.hpp"
#include "admb/base/files.hpp"
#include "admb/base/platform.hpp"
#include "admb/base/platform/errors_to_file.hpp"
#include "admb/tools/header_search.hpp"
#include "admb/tools/precompiled_header.hpp"
#include "build_settings.hpp"

namespace admb::tools {
namespace {

namespace fs = std::filesystem;

/// A new folder among the temporary files, which is removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder() {
    do {
      path_ = fs::temp_directory_path() / fmt::format("admb-build-{}", std::random_device()());
    } while (!fs::create_directory(path_));
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] const Path& path() const { return path_; }

 private:
  Path path_;
};

void append(Words& command, const Words& more) { command.insert(command.end(), more.begin(), more.end()); }

/// The words of a setting such as CXXFLAGS. Double quotes hold a word with blanks together.
Words words_of_setting(const char* variable) {
  const char* value = std::getenv(variable);
  std::istringstream text(value != nullptr ? value : "");
  Words words;
  for (std::string word; text >> std::quoted(word, '"', '\0');) words.push_back(word);
  return words;
}

/// A file's name as an argument, which must not pass for a flag.
std::string argument(const Path& file) {
  return (file.is_relative() && !file.has_parent_path() ? "." / file : file).string();
}

/// All of a command but its files. Headers are sought as `first_folders` say, and then among ours.
Words compile_command(SourceKind kind, const BuildOptions& options, const Words& first_folders = {}) {
  // A template is mostly calls into the library, which -O2 takes twice as long to compile and makes no faster.
  const char* level = kind == SourceKind::translated ? "-O1" : "-O2";
  Words command = compiler();
  append(command, {"-c", "-std=c++17", options.debug ? "-O0" : level});
  append(command, first_folders);
  command.push_back("-I" + installed_headers().string());
  append(command, build_settings::model_options());
  if (options.debug) append(command, {"-g", "-DDEBUG"});
  if (options.unchecked) append(command, {"-DADMB_UNCHECKED", "-DOPT_LIB"});
  if (options.shared_library) append(command, {"-fPIC", "-DBUILDING_DLL"});
  append(command, words_of_setting("CXXFLAGS"));
  return command;
}

/// Whether the compiler has warned of a function that has a result and no return statement at all. Its flag for that
/// also covers one that lacks it on some path, which sound models have, so -Werror=return-type would refuse too much.
bool tells_of_no_return(const std::string& messages) {
  const char* from_gcc = "no return statement in function returning non-void";
  const char* from_clang = "non-void function does not return a value [";
  return messages.find(from_gcc) != std::string::npos || messages.find(from_clang) != std::string::npos;
}

}  // namespace

Path installation() { return platform::executable_path().parent_path().parent_path(); }

Path installed_headers() { return installation() / "include/admb-cl"; }

Words compiler() {
  Words chosen = words_of_setting("CXX");
  if (!chosen.empty()) return chosen;
  if (fs::exists(build_settings::compiler)) return {build_settings::compiler};
  const Path beside = installation() / "bin" / program_path("c++");  // As in a conda environment.
  return {fs::exists(beside) ? beside.string() : "c++"};
}

CommandResult run_for_messages(const Words& command, const Path& scratch) {
  int status = 0;
  {
    const platform::ErrorsToFile redirection(scratch / "messages");
    status = platform::run(command);
  }
  return {status, read_file(scratch / "messages")};
}

void precompile_headers(const BuildOptions& options) {
  const ScratchFolder scratch;
  if (precompiled_header_flags(compile_command(SourceKind::translated, options), scratch.path()).empty())
    warn("the headers could not be precompiled, so each build will compile them");
}

void compile(const Path& source, SourceKind kind, const Path& object, const BuildOptions& options) {
  const ScratchFolder scratch;
  Words command = compile_command(kind, options, header_search_flags(source, scratch.path()));
  if (kind == SourceKind::translated)
    append(command, precompiled_header_flags(compile_command(kind, options), scratch.path()));
  append(command, {"-x", "c++", "-o", argument(object), argument(source)});
  std::cout << "Compiling " << source.string() << '\n';
  const auto [status, messages] = run_for_messages(command, scratch.path());
  std::cerr << messages;
  if (status != 0)
    throw Error("", fmt::format("{} did not compile; the compiler's messages are above", source.string()));
  if (tells_of_no_return(messages)) {
    fs::remove(object);
    throw Error("",
                "a function that is named above has a result type but no return statement, so a call of it would give "
                "any value or crash; return the result, or declare the function void");
  }
}

void link(const std::vector<Path>& objects, const Path& output, const BuildOptions& options) {
  const Path libraries = installation() / "lib";
  Words command = compiler();
  if (options.shared_library) command.emplace_back("-shared");
  if (options.static_runtime) append(command, build_settings::static_arguments());
  append(command, {"-o", argument(output)});
  std::ranges::transform(objects, std::back_inserter(command), argument);
  command.push_back((libraries / "libadmb.a").string());
  append(command, build_settings::link_arguments());
  if (!options.shared_library) {
    append(command, build_settings::program_arguments());
    append(command, build_settings::own_files_argument());
    if (fs::exists(libraries / "admb-manifest.o")) command.push_back((libraries / "admb-manifest.o").string());
  }
  // Under an MPI launcher the program loads that library, and otherwise never looks for it.
  if (fs::exists((libraries / "libadmb-mpi").concat(platform::library_suffix)))
    append(command, {"-Xlinker", "-rpath", "-Xlinker", libraries.string()});
  append(command, words_of_setting("LDFLAGS"));
  std::cout << "Linking " << output.string() << '\n';
  if (platform::run(command) != 0)
    throw Error("", fmt::format("{} did not link; the linker's messages are above", output.string()));
}

}  // namespace admb::tools
