#include "admb/tools/builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "admb/base/error.hpp"
#include "admb/base/files.hpp"
#include "admb/base/input/find_file.hpp"
#include "admb/base/platform.hpp"
#include "admb/tools/compiler.hpp"
#include "admb/tpl/scanning.hpp"
#include "admb/tpl/syntax.hpp"

namespace admb::tools {
namespace {

bool has_extension(const Path& file, std::initializer_list<const char*> extensions) {
  const auto is_its = [&](const char* extension) { return equal_but_for_case(file.extension().string(), extension); };
  return std::ranges::any_of(extensions, is_its);
}

bool is_source(const Path& file) { return has_extension(file, {".cpp", ".c", ".cc", ".cxx"}); }
bool is_object(const Path& file) { return has_extension(file, {".o", ".obj", ".a"}); }

Path with_extension(Path file, const char* extension) { return file.replace_extension(extension); }

template <class Step>
auto naming_the_file(const Path& file, const Step& step) {
  try {
    return step();
  } catch (const tpl::SyntaxError& error) {
    throw Error(fmt::format("{}:{}", file.string(), error.line), error.what());
  }
}

void add_kernel_files_beside(const Path& model, const std::string& text, std::vector<Path>& files) {
  std::vector<Path> found;
  for (const auto& entry : std::filesystem::directory_iterator(model.has_parent_path() ? model.parent_path() : ".")) {
    const auto is_this = [&](const Path& known) { return std::filesystem::equivalent(known, entry.path()); };
    if (!has_extension(entry.path(), {".cl"}) || !entry.is_regular_file() || std::ranges::any_of(files, is_this))
      continue;
    try {
      const Words names = tpl::KernelFile("", read_file(entry.path()), 0).names();
      if (std::ranges::any_of(names, [&](const std::string& name) { return tpl::contains_word(text, name); }))
        found.push_back(entry.path().lexically_normal());
    } catch (const tpl::SyntaxError&) {
      continue;  // It holds no kernel of ours.
    }
  }
  std::ranges::sort(found);
  files.insert(files.end(), found.begin(), found.end());
}

/// The names and texts of C++ files.
using Sources = std::vector<std::pair<Path, std::string>>;

/// Writes the template's header. Returns its source, and then one for each of `kernel_files` and for each .cl file
/// beside it that defines a kernel which it names.
Sources translate(const Path& model, std::vector<Path> kernel_files, const Path& source) {
  std::cout << "Translating " << model.string() << '\n';
  const std::string text = read_file(model);
  add_kernel_files_beside(model, text, kernel_files);
  Sources sources{{source, ""}};
  std::string prelude;
  for (const Path& file : kernel_files) {
    const tpl::KernelFile kernels = read_kernel_file(file, static_cast<int>(sources.size()));
    prelude += kernels.declarations();
    sources.emplace_back(Path(file) += ".cpp", kernels.definitions());
  }
  const Path header = with_extension(source, ".htp");
  tpl::Translation translation = naming_the_file(
      model, [&] { return generate(tpl::parse(text), model.string(), header.filename().string(), prelude); });
  write_file(header, translation.header);
  sources[0].second = std::move(translation.source);
  return sources;
}

/// The files that a build is given, by what they are.
struct Inputs {
  explicit Inputs(const std::vector<Path>& names) {
    for (const Path& name : names) {
      const bool is_kernel_file = has_extension(name, {".cl"});
      const bool is_model = !is_source(name) && !is_object(name) && !is_kernel_file;
      const Path file = is_model ? template_path(name) : input_path(name);
      if (!std::filesystem::is_regular_file(file)) throw Error("", fmt::format("there is no file {}", file.string()));
      if (is_model && !model.empty()) throw Error("", "give one template at a time");
      if (is_model) model = file;
      if (is_kernel_file) kernel_files.push_back(file);
      if (is_source(file)) sources.push_back(file);
      if (is_object(file)) objects.push_back(file);
      all.push_back(file);
    }
    if (model.empty() && !kernel_files.empty()) throw Error("", "a .cl file needs a template that calls it");
  }

  Path model;  ///< Empty if there is no template.
  std::vector<Path> kernel_files, sources, objects, all;
};

/// What to call the program or the library. Throws if that would overwrite an input.
Path result_path(const Inputs& inputs, const BuildOptions& options) {
  const Path& first = inputs.model.empty() ? inputs.all.front() : inputs.model;
  Path result = options.shared_library ? with_extension(first, platform::library_suffix) : program_path(first);
  if (!options.output.empty()) result = options.output;
  const auto is_result = [&](const Path& input) { return std::filesystem::equivalent(input, result); };
  if (std::filesystem::exists(result) && std::ranges::any_of(inputs.all, is_result))
    throw Error("", fmt::format("{} is an input, so it cannot be the result", result.string()));
  return result;
}

}  // namespace

Path template_path(const Path& name) { return input_path(has_extension(name, {".tpl"}) ? name : Path(name) += ".tpl"); }

std::vector<Path> with_usual_extension(std::vector<Path> names, const char* extension) {
  for (Path& name : names) {
    if (!is_source(name) && !is_object(name)) name += extension;
  }
  return names;
}

Path program_path(const Path& source) { return with_extension(source, platform::program_suffix); }

tpl::KernelFile read_kernel_file(const Path& file, int tag) {
  return naming_the_file(file, [&] { return tpl::KernelFile(file.string(), read_file(file), tag); });
}

void translate_to_one_source(const Path& model, const Path& source) {
  const Sources made = translate(model, {}, source.empty() ? with_extension(model, ".cpp") : source);
  // A template's macros must not reach the kernels' headers, so those come first.
  std::string text;
  for (std::size_t i = 1; i < made.size(); ++i) text += made[i].second;
  write_file(made[0].first, text + made[0].second);
}

Path build(const std::vector<Path>& names, const BuildOptions& options) {
  const Inputs inputs(names);
  Path result = result_path(inputs, options);
  // An old program must not pass for the new one if this build fails.
  if (!options.objects_only && std::filesystem::is_regular_file(result)) std::filesystem::remove(result);

  std::vector<Path> objects;
  const auto add_object_of = [&](const Path& source, SourceKind kind) {
    objects.push_back(options.objects_only && !options.output.empty() ? result : with_extension(source, ".obj"));
    compile(source, kind, objects.back(), options);
  };
  if (!inputs.model.empty()) {
    const Sources made = translate(inputs.model, inputs.kernel_files, with_extension(inputs.model, ".cpp"));
    for (const auto& [file, text] : made) {
      write_file(file, text);
      add_object_of(file, file == made.front().first ? SourceKind::translated : SourceKind::handwritten);
    }
  }
  for (const Path& source : inputs.sources) add_object_of(source, SourceKind::handwritten);
  objects.insert(objects.end(), inputs.objects.begin(), inputs.objects.end());
  if (options.objects_only) return objects.front();
  link(objects, result, options);
  return result;
}

}  // namespace admb::tools
