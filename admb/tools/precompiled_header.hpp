#pragma once

#include "admb/tools/compiler.hpp"

namespace admb::tools {

/// The flags that have `command` start from a precompiled copy of the headers that every template includes. They must
/// come before any other -include. `command` is all of a compilation but its files, and `scratch` a folder to work in.
///
/// The copy is made on first use, among the user's caches. It serves only the same command and the same compiler, and
/// is made again when any header that it holds has changed, the system's included. There are no flags if it cannot be
/// had, or while another build is making it: the headers are then compiled as usual.
[[nodiscard]] Words precompiled_header_flags(const Words& command, const Path& scratch);

}  // namespace admb::tools
