#ifdef _WIN32

#include <io.h>
#include <process.h>
#include <windows.h>

#include <bit>
#include <cerrno>
#include <csignal>
#include <iostream>
#include <thread>

#include "admb/base/platform/cores.hpp"
#include "admb/base/platform/mapped_file.hpp"
#include "admb/base/platform/null_device.hpp"
#include "admb/base/platform/shared.hpp"
#include "admb/base/platform/windows_words.hpp"

namespace admb::platform {

const char* const program_suffix = ".exe";
const char* const library_suffix = ".dll";

std::filesystem::path executable_path() {
  std::wstring path(32768, L'\0');
  path.resize(GetModuleFileNameW(nullptr, path.data(), static_cast<DWORD>(path.size())));
  return path;
}

/// Windows cannot send a program a signal. So a parent holds a mutex of this name for each child, and the child raises
/// SIGTERM itself when it gets that: because the parent has let go, or has ended.
static std::string name_of_leash(DWORD child) { return "Local\\admb-cl-job-" + std::to_string(child); }

ChildProcess::ChildProcess(const std::vector<std::string>& words, const std::filesystem::path& folder,
                           const std::filesystem::path& console) {
  std::string line;
  for (const std::string& word : words) line += quoted_for_windows(word) + ' ';
  SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
  STARTUPINFOA startup{sizeof startup};
  startup.dwFlags = STARTF_USESTDHANDLES;
  startup.hStdInput =
      CreateFileA("NUL", GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE, &inherited, OPEN_EXISTING, 0, nullptr);
  startup.hStdOutput = startup.hStdError = CreateFileW(console.c_str(), GENERIC_WRITE, FILE_SHARE_READ, &inherited,
                                                       CREATE_ALWAYS, FILE_ATTRIBUTE_NORMAL, nullptr);
  PROCESS_INFORMATION process{};
  const bool has_started = CreateProcessA(executable_path().string().c_str(), line.data(), nullptr, nullptr, TRUE,
                                          CREATE_SUSPENDED, nullptr, folder.string().c_str(), &startup, &process) != 0;
  const auto code = static_cast<int>(GetLastError());
  CloseHandle(startup.hStdInput);
  CloseHandle(startup.hStdOutput);
  if (!has_started) throw Error("", "cannot run " + words[0] + ": " + std::system_category().message(code));
  handle_ = reinterpret_cast<std::intptr_t>(process.hProcess);
  leash_ = CreateMutexA(nullptr, TRUE, name_of_leash(process.dwProcessId).c_str());
  ResumeThread(process.hThread);
  CloseHandle(process.hThread);
}

ChildProcess::~ChildProcess() {
  stop();
  WaitForSingleObject(reinterpret_cast<HANDLE>(handle_), INFINITE);
  CloseHandle(reinterpret_cast<HANDLE>(handle_));
  if (leash_ != nullptr) CloseHandle(leash_);
}

std::optional<int> ChildProcess::status() {
  const auto process = reinterpret_cast<HANDLE>(handle_);
  if (DWORD code = 0; WaitForSingleObject(process, 0) == WAIT_OBJECT_0 && GetExitCodeProcess(process, &code) != 0)
    status_ = static_cast<int>(code);
  return status_;
}

void ChildProcess::stop() {
  if (status()) return;
  if (leash_ != nullptr) {
    ReleaseMutex(leash_);
  } else {
    TerminateProcess(reinterpret_cast<HANDLE>(handle_), 128 + SIGTERM);
  }
}

void end_with_parent() {
  const HANDLE leash = OpenMutexA(SYNCHRONIZE, FALSE, name_of_leash(GetCurrentProcessId()).c_str());
  if (leash == nullptr) return;
  std::thread([leash] {
    if (WaitForSingleObject(leash, INFINITE) != WAIT_FAILED) std::raise(SIGTERM);
  }).detach();
}

std::vector<std::string> opencl_libraries() { return {"OpenCL.dll"}; }

std::vector<std::string> clblast_libraries() { return {"clblast.dll", "libclblast.dll"}; }

void* library_function(const std::string& library, const char* name) {
  const HMODULE loaded = LoadLibraryA(library.c_str());
  const FARPROC function = loaded != nullptr ? GetProcAddress(loaded, name) : nullptr;
  if (function == nullptr) throw Error("", library + ": " + std::system_category().message(GetLastError()));
  return std::bit_cast<void*>(function);
}

int run(const std::vector<std::string>& command) {
  std::cout.flush();
  std::vector<std::string> words;
  for (const std::string& word : command)
    words.push_back(quoted_for_windows(word));  // _spawnvp joins them with blanks.
  const intptr_t status = _spawnvp(_P_WAIT, command[0].c_str(), pointers_to(words).data());
  if (status == -1) throw cannot_start(command[0], errno);
  return static_cast<int>(status);
}

std::filesystem::path cache_folder() { return path_in_environment("LOCALAPPDATA"); }

bool is_private(const std::filesystem::path& /*folder*/) { return true; }  // A user's own folders are, by default.

std::uint64_t bytes_written() {
  IO_COUNTERS counters{};
  GetProcessIoCounters(GetCurrentProcess(), &counters);
  return counters.WriteTransferCount;
}

int usable_cores() {
  DWORD_PTR allowed = 0;
  DWORD_PTR all = 0;
  const bool is_restricted = GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) != 0 && allowed != all;
  return is_restricted ? std::popcount(allowed) : static_cast<int>(std::thread::hardware_concurrency());
}

std::tm local_time() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  localtime_s(&parts, &now);
  return parts;
}

FileLock::FileLock(std::filesystem::path file) : file_(std::move(file)) {
  const HANDLE opened =
      CreateFileW(file_.c_str(), GENERIC_WRITE, 0, nullptr, OPEN_ALWAYS, FILE_FLAG_DELETE_ON_CLOSE, nullptr);
  is_refused_ = opened == INVALID_HANDLE_VALUE && GetLastError() == ERROR_SHARING_VIOLATION;
  handle_ = reinterpret_cast<std::intptr_t>(opened);
}

FileLock::~FileLock() {
  if (handle_ != no_handle) CloseHandle(reinterpret_cast<HANDLE>(handle_));
}

MappedFile::MappedFile(const std::filesystem::path& file) {
  const std::size_t size = std::filesystem::file_size(file);
  if (size == 0) return;
  const HANDLE opened =
      CreateFileW(file.c_str(), GENERIC_READ, FILE_SHARE_READ, nullptr, OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr);
  if (opened == INVALID_HANDLE_VALUE) throw std::system_error(static_cast<int>(GetLastError()), std::system_category());
  const HANDLE mapping = CreateFileMappingW(opened, nullptr, PAGE_WRITECOPY, 0, 0, nullptr);
  void* first = mapping != nullptr ? MapViewOfFile(mapping, FILE_MAP_COPY, 0, 0, size) : nullptr;
  const auto code = static_cast<int>(GetLastError());
  if (mapping != nullptr) CloseHandle(mapping);
  CloseHandle(opened);
  if (first == nullptr) throw std::system_error(code, std::system_category());
  bytes_ = {static_cast<char*>(first), size};
}

MappedFile::~MappedFile() {
  if (!is_kept_ && !bytes_.empty()) UnmapViewOfFile(bytes_.data());
}

// Windows has no such limit, and takes neither hint.
FailingAtSizeLimit::FailingAtSizeLimit() = default;
FailingAtSizeLimit::~FailingAtSizeLimit() = default;
void keep_freed_memory() {}
void prefer_large_pages(void* /*block*/, std::size_t /*bytes*/) {}

// The C++ library turns a sharing violation into one of these.
bool may_be_held_briefly(const std::error_code& problem) {
  return problem == std::errc::permission_denied || problem == std::errc::device_or_resource_busy ||
         problem == std::errc::io_error;
}

bool is_null_device(std::FILE* file) {
  const auto handle = reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(file)));
  DWORD mode = 0;
  return GetFileType(handle) == FILE_TYPE_CHAR && GetConsoleMode(handle, &mode) == 0;
}

}  // namespace admb::platform

#endif
