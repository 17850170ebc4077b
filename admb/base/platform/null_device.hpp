#pragma once

#include <cstdio>

namespace admb::platform {

/// Whether what is written to this file is thrown away, as under `> /dev/null` or `> NUL`.
[[nodiscard]] bool is_null_device(std::FILE* file);

}  // namespace admb::platform
