#pragma once

#include <filesystem>

/// findings() for programs, and as one page that needs no other file. docs/after-the-fit.md lists what they hold.
namespace admb {

void write_json_report(const std::filesystem::path& file);
void write_html_report(const std::filesystem::path& file);

}  // namespace admb
