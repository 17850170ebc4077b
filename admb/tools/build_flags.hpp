#pragma once

#include "admb/tools/builder.hpp"

namespace admb::tools {

/// The command line of `admb`, or of one of the commands that do a step of its work.
struct BuildFlags {
  /// Throws at a flag that is neither one of `admb`'s nor `ignored`.
  BuildFlags(int argc, char** argv, std::initializer_list<std::string_view> ignored = {});

  /// The exit status after the usage has been printed: only flags without a file are a fault.
  [[nodiscard]] int usage_status() const { return has_flags_ ? 1 : 0; }

  BuildOptions options;
  std::vector<Path> inputs;  ///< Empty if the usage is wanted.

 private:
  bool has_flags_;
};

}  // namespace admb::tools
