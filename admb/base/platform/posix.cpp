// What Linux and macOS do alike; linux.cpp and macos.cpp have the rest.
#ifndef _WIN32

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <iostream>

#include "admb/base/platform/mapped_file.hpp"
#include "admb/base/platform/null_device.hpp"
#include "admb/base/platform/shared.hpp"

extern char** environ;  // macOS does not declare it.

namespace admb::platform {

const char* const program_suffix = "";
const char* const library_suffix = ".so";

static int exit_status(int status) { return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status); }

/// A program can inherit the wish to ignore its children, and the system then throws their exit statuses away.
static void keep_exit_statuses() {
  struct sigaction action {};
  if (sigaction(SIGCHLD, nullptr, &action) == 0 && action.sa_handler == SIG_IGN) std::signal(SIGCHLD, SIG_DFL);
}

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
  keep_exit_statuses();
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
  if (status_) return status_;
  int code = 0;
  const pid_t ended = waitpid(static_cast<pid_t>(handle_), &code, WNOHANG);
  if (ended > 0) status_ = exit_status(code);
  if (ended < 0 && errno != EINTR) status_ = lost_status;
  return status_;
}

void ChildProcess::stop() {
  if (!status()) kill(static_cast<pid_t>(handle_), SIGTERM);
}

void* library_function(const std::string& library, const char* name) {
  const void* loaded = dlopen(library.c_str(), RTLD_NOW | RTLD_GLOBAL);
  // Sought among all libraries, so that a preloaded one, such as a debugger of OpenCL, comes first.
  void* function = loaded != nullptr ? dlsym(RTLD_DEFAULT, name) : nullptr;
  if (function == nullptr) throw Error("", dlerror());
  return function;
}

int run(const std::vector<std::string>& command) {
  std::cout.flush();
  std::vector<std::string> words = command;
  keep_exit_statuses();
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
  if (!path_in_environment("XDG_CACHE_HOME").empty()) return path_in_environment("XDG_CACHE_HOME");
  return path_in_environment("HOME").empty() ? "" : path_in_environment("HOME") / ".cache";
}

bool is_private(const std::filesystem::path& folder) {
  struct stat facts {};
  return stat(folder.c_str(), &facts) == 0 && facts.st_uid == geteuid() && (facts.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::tm local_time() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  localtime_r(&now, &parts);
  return parts;
}

static bool is_still_named(int descriptor, const std::filesystem::path& file) {
  struct stat opened {};
  struct stat named {};
  return fstat(descriptor, &opened) == 0 && stat(file.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

FileLock::FileLock(std::filesystem::path file) : file_(std::move(file)) {
  // A holder removes the file as it lets go, so a lock may turn out to be on a file that has gone.
  constexpr int most_tries = 100;
  for (int tries = 0; tries < most_tries; ++tries) {
    const int descriptor = open(file_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0) return;
    is_refused_ = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!is_refused_ && is_still_named(descriptor, file_)) {
      handle_ = descriptor;
      return;
    }
    close(descriptor);
    if (is_refused_) return;
  }
}

FileLock::~FileLock() {
  if (handle_ == no_handle) return;
  unlink(file_.c_str());
  close(static_cast<int>(handle_));
}

MappedFile::MappedFile(const std::filesystem::path& file) {
  const std::size_t size = std::filesystem::file_size(file);
  if (size == 0) return;
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw std::system_error(errno, std::generic_category());
  void* first = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, descriptor, 0);
  const int code = errno;
  close(descriptor);
  if (first == MAP_FAILED) throw std::system_error(code, std::generic_category());
  bytes_ = {static_cast<char*>(first), size};
}

MappedFile::~MappedFile() {
  if (!is_kept_ && !bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

FailingAtSizeLimit::FailingAtSizeLimit() : handler_before_(std::signal(SIGXFSZ, SIG_IGN)) {}

FailingAtSizeLimit::~FailingAtSizeLimit() { std::signal(SIGXFSZ, handler_before_); }

bool may_be_held_briefly(const std::error_code& /*problem*/) { return false; }

bool is_null_device(std::FILE* file) {
  struct stat given {};
  struct stat null {};
  return fstat(fileno(file), &given) == 0 && stat("/dev/null", &null) == 0 && S_ISCHR(given.st_mode) &&
         given.st_rdev == null.st_rdev;
}

}  // namespace admb::platform

#endif
