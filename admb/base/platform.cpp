#include "admb/base/platform.hpp"

#include <array>
#include <cerrno>
#include <csignal>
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
#include <dlfcn.h>
#include <fcntl.h>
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
#ifdef __linux__
#include <sys/prctl.h>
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

/// A word as the C library's start-up code reads it back: backslashes count double before a quote.
static std::string quoted(const std::string& word) {
  std::string text = "\"";
  std::size_t backslashes = 0;
  for (const char c : word) {
    if (c == '"') text.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    text += c;
  }
  return text.append(backslashes, '\\') + '"';
}

ChildProcess::ChildProcess(const std::vector<std::string>& words, const std::filesystem::path& folder,
                           const std::filesystem::path& console) {
  std::string line;
  for (const std::string& word : words) line += quoted(word) + ' ';
  SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
  STARTUPINFOA startup{sizeof startup};
  startup.dwFlags = STARTF_USESTDHANDLES;
  startup.hStdOutput = startup.hStdError = CreateFileW(console.c_str(), GENERIC_WRITE, FILE_SHARE_READ, &inherited,
                                                       CREATE_ALWAYS, FILE_ATTRIBUTE_NORMAL, nullptr);
  PROCESS_INFORMATION process{};
  const bool has_started = CreateProcessA(executable_path().string().c_str(), line.data(), nullptr, nullptr, TRUE, 0,
                                          nullptr, folder.string().c_str(), &startup, &process) != 0;
  const auto code = static_cast<int>(GetLastError());
  CloseHandle(startup.hStdOutput);
  if (!has_started) throw Error("", "cannot run " + words[0] + ": " + std::system_category().message(code));
  CloseHandle(process.hThread);
  handle_ = reinterpret_cast<std::intptr_t>(process.hProcess);
}

ChildProcess::~ChildProcess() {
  stop();
  WaitForSingleObject(reinterpret_cast<HANDLE>(handle_), INFINITE);
  CloseHandle(reinterpret_cast<HANDLE>(handle_));
}

std::optional<int> ChildProcess::status() {
  const auto process = reinterpret_cast<HANDLE>(handle_);
  if (DWORD code = 0; WaitForSingleObject(process, 0) == WAIT_OBJECT_0 && GetExitCodeProcess(process, &code) != 0)
    status_ = static_cast<int>(code);
  return status_;
}

void ChildProcess::stop() {
  if (!status()) TerminateProcess(reinterpret_cast<HANDLE>(handle_), 128 + SIGTERM);
}

void* library_function(const std::string& library, const char* name) {
  const HMODULE loaded = LoadLibraryA(library.c_str());
  const FARPROC function = loaded != nullptr ? GetProcAddress(loaded, name) : nullptr;
  if (function == nullptr) throw Error("", library + ": " + std::system_category().message(GetLastError()));
  return reinterpret_cast<void*>(function);
}

int run(const std::vector<std::string>& command) {
  std::cout.flush();
  std::vector<std::string> words;
  for (const std::string& word : command) words.push_back(quoted(word));  // _spawnvp joins them with blanks.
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

static int exit_status(int status) { return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status); }

ChildProcess::ChildProcess(const std::vector<std::string>& words, const std::filesystem::path& folder,
                           const std::filesystem::path& console) {
  const std::filesystem::path program = executable_path();
  std::vector<std::string> argv = words;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, console.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  pid_t child = 0;
  const int code = posix_spawn(&child, program.c_str(), &actions, nullptr, pointers_to(argv).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0) throw cannot_start(program.string() + " in " + folder.string(), code);
  handle_ = child;
}

ChildProcess::~ChildProcess() {
  stop();
  while (!status_ && waitpid(static_cast<pid_t>(handle_), nullptr, 0) < 0 && errno == EINTR) continue;
}

std::optional<int> ChildProcess::status() {
  if (int code = 0; !status_ && waitpid(static_cast<pid_t>(handle_), &code, WNOHANG) != 0) status_ = exit_status(code);
  return status_;
}

void ChildProcess::stop() {
  if (!status()) kill(static_cast<pid_t>(handle_), SIGTERM);
}

void* library_function(const std::string& library, const char* name) {
  void* loaded = dlopen(library.c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* function = loaded != nullptr ? dlsym(loaded, name) : nullptr;
  if (function == nullptr) throw Error("", dlerror());
  return function;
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
  return exit_status(status);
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

void end_with_parent() {
#ifdef __linux__
  prctl(PR_SET_PDEATHSIG, SIGTERM);
#endif
}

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
