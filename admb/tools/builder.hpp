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

/// Translates, compiles and links, by running the compiler directly: no name ever reaches a shell.
/// Each input is a template (with or without .tpl), a C++ or OpenCL C source, an object or an archive.
/// Returns what it made. Throws if a step fails.
Path build(const std::vector<Path>& inputs, const BuildOptions& options);

/// Writes MODEL.cpp and MODEL.htp beside a template. Returns the C++ sources to compile, among them one for each of
/// `kernel_files` and for each .cl file beside the template that defines a kernel which it names.
std::vector<Path> translate(const Path& model, std::vector<Path> kernel_files);

[[nodiscard]] tpl::KernelFile read_kernel_file(const Path& file, int tag);

/// The template that a name on the command line stands for, whether or not it exists.
[[nodiscard]] Path template_path(const Path& name);
[[nodiscard]] Path program_path(const Path& source);

}  // namespace admb::tools
