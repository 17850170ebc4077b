#include "admb/base/platform.hpp"

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iostream>

#include "admb/base/error.hpp"

#ifdef _WIN32
#include <process.h>
#include <windows.h>
#else
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
extern char** environ;  // macOS does not declare it.
#endif
#ifdef __GLIBC__
#include <malloc.h>
#endif
#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

namespace admb::platform {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::filesystem::path setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Error cannot_start(const std::string& program, int code) {
  return {"", "cannot run " + program + ": " + std::strerror(code)};
}

}  // namespace

#ifdef _WIN32

const char* const program_suffix = ".exe";
const char* const library_suffix = ".dll";

std::filesystem::path executable_path() {
  std::wstring path(32768, L'\0');
  path.resize(GetModuleFileNameW(nullptr, path.data(), static_cast<DWORD>(path.size())));
  return path;
}

int run(const std::vector<std::string>& command) {
  std::cout.flush();
  std::vector<std::string> words;
  for (const std::string& word : command) words.push_back('"' + word + '"');  // _spawnvp joins them with blanks.
  const intptr_t status = _spawnvp(_P_WAIT, command[0].c_str(), pointers_to(words).data());
  if (status == -1) throw cannot_start(command[0], errno);
  return static_cast<int>(status);
}

std::filesystem::path cache_folder() { return setting("LOCALAPPDATA"); }

bool is_private(const std::filesystem::path& /*folder*/) { return true; }  // A user's own folders are, by default.

std::uint64_t bytes_written() {
  IO_COUNTERS counters{};
  GetProcessIoCounters(GetCurrentProcess(), &counters);
  return counters.WriteTransferCount;
}

#else

const char* const program_suffix = "";
const char* const library_suffix = ".so";

std::filesystem::path executable_path() {
#ifdef __APPLE__
  std::array<char, 4096> path{};
  auto size = static_cast<std::uint32_t>(path.size());
  _NSGetExecutablePath(path.data(), &size);
  return std::filesystem::canonical(path.data());
#else
  return std::filesystem::canonical("/proc/self/exe");
#endif
}

int run(const std::vector<std::string>& command) {
  std::cout.flush();
  std::vector<std::string> words = command;
  pid_t child = 0;
  const int code = posix_spawnp(&child, command[0].c_str(), nullptr, nullptr, pointers_to(words).data(), environ);
  if (code != 0) throw cannot_start(command[0], code);
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw cannot_start(command[0], errno);
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::filesystem::path cache_folder() {
  if (!setting("XDG_CACHE_HOME").empty()) return setting("XDG_CACHE_HOME");
  return setting("HOME").empty() ? "" : setting("HOME") / ".cache";
}

bool is_private(const std::filesystem::path& folder) {
  struct stat facts {};
  return stat(folder.c_str(), &facts) == 0 && facts.st_uid == geteuid() && (facts.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::uint64_t bytes_written() {
  std::ifstream counters("/proc/thread-self/io");
  std::uint64_t count = 0;
  for (std::string name; counters >> name >> count && name != "wchar:";) continue;
  return count;
}

#endif

void keep_freed_memory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
}

void prefer_large_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t page = 4096;
  constexpr std::size_t worthwhile = 4 << 20;
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(block) % page;
  if (bytes >= worthwhile) madvise(static_cast<char*>(block) - offset, bytes + offset, MADV_HUGEPAGE);
#endif
}

}  // namespace admb::platform
