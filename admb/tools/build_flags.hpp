#pragma once

#include "admb/tools/builder.hpp"

namespace admb::tools {

/// The command line of `admb`, or of one of the commands that do a step of its work.
struct BuildFlags {
  /// Throws at a flag that is neither one of `admb`'s nor `ignored`.
  BuildFlags(int argc, char** argv, std::initializer_list<std::string_view> ignored = {});

  /// Returns the exit status to end with: asking for the usage is no fault, but flags without a file are.
  [[nodiscard]] int print_usage(const char* usage) const;

  BuildOptions options;
  bool precompiles = false;
  std::vector<Path> inputs;  ///< Empty if the usage is wanted.

 private:
  bool has_flags_;
};

}  // namespace admb::tools
