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

/// Throws if the compiler does not accept the source.
void compile(const Path& source, SourceKind kind, const Path& object, const BuildOptions& options);
void link(const std::vector<Path>& objects, const Path& output, const BuildOptions& options);

/// Precompiles the header that every template starts with, for these options and this CXX and CXXFLAGS, unless that has
/// been done. compile() uses it only with the very same command, and only while no installed header has changed.
void precompile_headers(const BuildOptions& options);

}  // namespace admb::tools
