#ifdef __APPLE__

#include <libproc.h>
#include <mach-o/dyld.h>
#include <sys/event.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <thread>
#include <utility>

#include "admb/base/platform.hpp"
#include "admb/base/platform/cores.hpp"

namespace admb::platform {
namespace {

std::atomic<std::uint64_t> console_bytes = 0;
int (*write_to_descriptor)(void*, const char*, int) = nullptr;

int write_and_count(void* stream, const char* bytes, int count) {
  console_bytes += count;
  return write_to_descriptor(stream, bytes, count);
}

/// Each FILE writes through a function that it points to, as funopen(3) describes.
bool count_console_bytes() {
  write_to_descriptor = std::exchange(stdout->_write, write_and_count);
  stderr->_write = write_and_count;
  return true;
}

}  // namespace

std::vector<std::string> opencl_libraries() { return {"/System/Library/Frameworks/OpenCL.framework/OpenCL"}; }

std::vector<std::string> clblast_libraries() {
  return {"libclblast.1.dylib", "/opt/homebrew/lib/libclblast.1.dylib", "/usr/local/lib/libclblast.1.dylib"};
}

std::filesystem::path executable_path() {
  std::uint32_t size = 0;
  _NSGetExecutablePath(nullptr, &size);
  std::vector<char> path(size);
  _NSGetExecutablePath(path.data(), &size);
  return std::filesystem::canonical(path.data());
}

// macOS counts what goes to files, by the pages that it changes, but not what goes to a terminal or a pipe.
std::uint64_t bytes_written() {
  [[maybe_unused]] static const bool is_counting = count_console_bytes();
  rusage_info_v4 usage{};
  proc_pid_rusage(getpid(), RUSAGE_INFO_V4, reinterpret_cast<rusage_info_t*>(&usage));
  return console_bytes + usage.ri_logical_writes;
}

int usable_cores() { return static_cast<int>(std::thread::hardware_concurrency()); }

void end_with_parent() {
  std::thread([parent = getppid()] {
    const int queue = kqueue();
    struct kevent event {};
    EV_SET(&event, parent, EVFILT_PROC, EV_ADD, NOTE_EXIT, 0, nullptr);
    if (kevent(queue, &event, 1, nullptr, 0, nullptr) != 0) return;
    while (kevent(queue, nullptr, 0, &event, 1, nullptr) != 1) {
      if (errno != EINTR) return;
    }
    kill(getpid(), SIGTERM);
  }).detach();
}

// macOS takes neither hint.
void keep_freed_memory() {}
void prefer_large_pages(void* /*block*/, std::size_t /*bytes*/) {}

}  // namespace admb::platform

#endif
