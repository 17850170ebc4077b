#pragma once

#include <cstdint>
#include <filesystem>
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
