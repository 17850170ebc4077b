#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "admb/tpl/kernel_file.hpp"

namespace admb::tools {

using Path = std::filesystem::path;

struct BuildOptions {
  bool unchecked = false, debug = false, objects_only = false, shared_library = false, static_runtime = false;
  Path output;  ///< Empty for the default: beside the first input.
};

/// Translates, compiles and links. Each name is that of a template (with or without .tpl), a C++ or OpenCL C source, an
/// object or an archive. Returns what it made. Throws if a step fails.
Path build(const std::vector<Path>& names, const BuildOptions& options);

/// Writes a template's C++, with that of its kernels, to `source` and a header beside that; or, if `source` is empty,
/// to MODEL.cpp and MODEL.htp.
void translate_to_one_source(const Path& model, const Path& source);

[[nodiscard]] tpl::KernelFile read_kernel_file(const Path& file, int tag);

/// The template that a name on the command line stands for, whether or not it exists.
[[nodiscard]] Path template_path(const Path& name);
/// Adds the extension to those names that are no source, object or archive as they stand.
[[nodiscard]] std::vector<Path> with_usual_extension(std::vector<Path> names, const char* extension);
[[nodiscard]] Path program_path(const Path& source);

}  // namespace admb::tools
