#pragma once

#include <string>
#include <vector>

#include "admb/tools/builder.hpp"

/// The compiler and the linker, which are run directly: no name ever reaches a shell.
namespace admb::tools {

using Words = std::vector<std::string>;

enum class SourceKind { translated, handwritten };

/// The folder that holds bin/, include/ and lib/.
[[nodiscard]] Path installation();
[[nodiscard]] Path installed_headers();

/// The words that start the compiler: CXX, or else the one that built the library, or else a c++ beside `admb` or on
/// the PATH.
[[nodiscard]] Words compiler();

struct CommandResult {
  int status;
  std::string messages;  ///< What it wrote on standard error.
};
/// Runs a command, with a file in the folder `scratch` for its messages.
[[nodiscard]] CommandResult run_for_messages(const Words& command, const Path& scratch);

/// Throws if the compiler does not accept the source.
void compile(const Path& source, SourceKind kind, const Path& object, const BuildOptions& options);
void link(const std::vector<Path>& objects, const Path& output, const BuildOptions& options);

/// Does now what the first compile() of a template with these options would; see precompiled_header.hpp.
void precompile_headers(const BuildOptions& options);

}  // namespace admb::tools
