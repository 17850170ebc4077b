#include "admb/base/platform/parent_pipes.hpp"

#include <fcntl.h>
#include <unistd.h>  // MinGW has these calls too.

#include <algorithm>
#include <cerrno>

#include "admb/base/error.hpp"

#ifdef _WIN32
#include <io.h>
#include <windows.h>
#endif

namespace admb::platform {
namespace {

#ifdef _WIN32
constexpr const char* empty_device = "NUL";

int private_copy_of(int descriptor) {
  const int copy = dup(descriptor);
  if (copy < 0) return copy;
  _setmode(copy, _O_BINARY);
  SetHandleInformation(reinterpret_cast<HANDLE>(_get_osfhandle(copy)), HANDLE_FLAG_INHERIT, 0);
  return copy;
}
#else
constexpr const char* empty_device = "/dev/null";

int private_copy_of(int descriptor) { return fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1); }
#endif

template <class Byte, class Call>
bool pass_all(int descriptor, Byte* bytes, std::size_t count, Call call) {
  constexpr std::size_t most_at_once = 1 << 30;  // Windows counts them in an int.
  while (count > 0) {
    const auto passed = call(descriptor, bytes, static_cast<unsigned>(std::min(count, most_at_once)));
    if (passed < 0 && errno == EINTR) continue;
    if (passed <= 0) return false;
    bytes += passed;
    count -= passed;
  }
  return true;
}

}  // namespace

ParentPipes::ParentPipes() : input_(private_copy_of(STDIN_FILENO)), output_(private_copy_of(STDOUT_FILENO)) {
  const int empty = open(empty_device, O_RDONLY);
  if (input_ < 0 || output_ < 0 || empty < 0 || dup2(empty, STDIN_FILENO) < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
    throw Error("", "standard input, output and error must all be open");
  close(empty);
}

ParentPipes::~ParentPipes() {
  close(input_);
  close(output_);
}

bool ParentPipes::read(char* bytes, std::size_t count) const { return pass_all(input_, bytes, count, ::read); }

bool ParentPipes::write(std::string_view bytes) const { return pass_all(output_, bytes.data(), bytes.size(), ::write); }

}  // namespace admb::platform
