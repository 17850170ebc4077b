#pragma once

#include <string>

/// What -help and -version print.
namespace admb {

[[nodiscard]] std::string help_text(const std::string& program);
[[nodiscard]] std::string version_text(const std::string& program);

}  // namespace admb
