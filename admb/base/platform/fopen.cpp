// Has the files that a model opens by itself, with ifstream, ofstream or fopen, found as its data files are.
// Nothing here calls this function: on Linux, `admb` tells the linker to put it in the place of the C library's.
#include <cerrno>
#include <cstdio>

#ifdef __GLIBC__

#include "admb/base/error.hpp"
#include "admb/base/input/find_file.hpp"
#include "admb/base/side_effect_watch.hpp"

extern "C" {

/// glibc's other name for its own fopen.
std::FILE* _IO_fopen(const char* name, const char* mode);

/// Stands for fopen and fopen64, through one of which the C++ library opens its streams too.
std::FILE* admb_fopen(const char* name, const char* mode) {
  const bool creates = mode[0] != 'r';
  if (mode[0] == 'w' && name != nullptr) admb::note_rewritten_file(name);
  const bool has_backslash = name != nullptr && std::string_view(name).find('\\') != std::string_view::npos;
  if (!creates || !has_backslash) {
    std::FILE* file = _IO_fopen(name, mode);
    if (file != nullptr || errno != ENOENT) return file;
  }
  std::optional<std::filesystem::path> found;
  try {
    // A file that is written keeps its own spelling, so that it overwrites no other. Only its folder is sought.
    const std::string_view text = name;
    const std::size_t base_name = text.find_last_of("/\\") + 1;
    found = admb::find_file(creates ? text.substr(0, base_name) : text);
    if (found && creates) *found /= text.substr(base_name);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());  // C's callers cannot pass an exception on.
  }
  return _IO_fopen(found ? found->c_str() : name, mode);
}
}

#endif
