#pragma once

#include <string>
#include <string_view>

/// Windows' rules for command lines and programs' names. They need no Windows, so they are tested everywhere.
namespace admb::platform {

/// A word as the C library's start-up code reads it back from a command line.
[[nodiscard]] std::string quoted_for_windows(std::string_view word);

/// A program's name without the ".exe" that it ends with, in any case.
[[nodiscard]] std::string_view without_exe(std::string_view name);

}  // namespace admb::platform
