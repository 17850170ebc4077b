#pragma once

#include <filesystem>

#include "admb/review/review.hpp"

/// A run's findings for programs, and as one page that needs no other file. docs/after-the-fit.md lists what they hold.
namespace admb {

/// How a run went, apart from what it found.
struct RunLog {
  struct Stage {
    std::string name;
    double seconds;
  };

  std::vector<std::string> arguments, warnings;
  std::vector<RoleRequest> roles;
  std::vector<Stage> stages;
  std::string replay;
  std::optional<std::string> kernels;  ///< The table of -profile.
};

void write_json_report(const std::filesystem::path& file, const Findings& findings, const Review& review,
                       const RunLog& log);
void write_html_report(const std::filesystem::path& file, const Findings& findings, const Review& review,
                       const RunLog& log);

}  // namespace admb
