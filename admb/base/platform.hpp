#pragma once

#include <cstdint>
#include <ctime>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

/// Every call into the operating system that the standard library does not cover.
namespace admb::platform {

/// What a program's and a shared library's file names end with.
extern const char* const program_suffix;
extern const char* const library_suffix;

/// The running program's own file.
[[nodiscard]] std::filesystem::path executable_path();

/// Runs a program found on PATH, with no shell in between, and returns its exit status. Throws if it cannot start.
[[nodiscard]] int run(const std::vector<std::string>& command);

/// Another run of this program, which goes on beside this one.
class ChildProcess {
 public:
  /// `words` is its whole argv. It works in `folder`, reads no input, and prints to the file `console`. Throws if it
  /// cannot start.
  ChildProcess(const std::vector<std::string>& words, const std::filesystem::path& folder,
               const std::filesystem::path& console);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  /// Stops it, and waits until it has gone.
  ~ChildProcess();

  /// Stands for the status of one that has ended, where other code of this program has taken its true one.
  static constexpr int lost_status = 126;

  /// Its exit status once it has ended, or 128 and the signal that ended it. Does not wait.
  [[nodiscard]] std::optional<int> status();
  /// Asks it to end, by a SIGTERM that it can catch. On Windows it must call end_with_parent() to get that.
  void stop();

 private:
  std::intptr_t handle_ = 0;
  [[maybe_unused]] void* leash_ = nullptr;  ///< What Windows needs to stop it.
  std::optional<int> status_;
};

/// A file that only one program can hold. It exists for as long as it is held, and a holder that is killed lets go.
class FileLock {
 public:
  /// Does not wait. `file` should be absolute, in case the current folder changes.
  explicit FileLock(std::filesystem::path file);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  /// Whether another program holds it. False also where the file system has no locks, or cannot be written to.
  [[nodiscard]] bool is_refused() const { return is_refused_; }

 private:
  static constexpr std::intptr_t no_handle = -1;

  std::filesystem::path file_;
  std::intptr_t handle_ = no_handle;
  bool is_refused_ = false;
};

/// While one exists, a write past the limit of `ulimit -f` fails, and does not end the program before it can tidy up.
class FailingAtSizeLimit {
 public:
  FailingAtSizeLimit();
  FailingAtSizeLimit(const FailingAtSizeLimit&) = delete;
  FailingAtSizeLimit& operator=(const FailingAtSizeLimit&) = delete;
  ~FailingAtSizeLimit();

 private:
  [[maybe_unused]] void (*handler_before_)(int) = nullptr;
};

/// The date and time of day, here and now.
[[nodiscard]] std::tm local_time();

/// Has this program asked to end when the one that started it does.
void end_with_parent();

/// A function of a shared library on the program's search path, which stays loaded. Throws if either is missing.
[[nodiscard]] void* library_function(const std::string& library, const char* name);

/// The names that these libraries go by, for library_function().
[[nodiscard]] std::vector<std::string> opencl_libraries();
[[nodiscard]] std::vector<std::string> clblast_libraries();

/// Whether a renaming that failed in this way may succeed in a moment. On Windows, a virus scanner or an indexer holds
/// each new file open for a while.
[[nodiscard]] bool may_be_held_briefly(const std::error_code& problem);

/// Where this user's programs keep what they can make again; empty if the system names no place.
[[nodiscard]] std::filesystem::path cache_folder();
/// Whether a folder is this user's, and nobody else can write to it.
[[nodiscard]] bool is_private(const std::filesystem::path& folder);

/// How many bytes this program has handed to files and the console; 0 where the system does not tell.
[[nodiscard]] std::uint64_t bytes_written();

/// Asks the allocator to keep freed blocks of middling size, since fresh pages are slow to come by. Only a hint.
void keep_freed_memory();

/// Asks for large pages behind a large block, which spares most of its page faults. Only a hint.
void prefer_large_pages(void* block, std::size_t bytes);

}  // namespace admb::platform
