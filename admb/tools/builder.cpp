#include "admb/tools/builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <sstream>

#include "admb/base/error.hpp"
#include "admb/base/files.hpp"
#include "admb/base/platform.hpp"
#include "admb/tpl/scanning.hpp"
#include "admb/tpl/syntax.hpp"
#include "build_settings.hpp"

namespace admb::tools {
namespace {

using Words = std::vector<std::string>;

/// Adds the words of a setting such as CXXFLAGS. Double quotes hold a word with blanks together.
void add_words(Words& command, const char* variable, const char* otherwise = "") {
  const char* value = std::getenv(variable);
  std::istringstream text(value != nullptr && *value != '\0' ? value : otherwise);
  for (std::string word; text >> std::quoted(word, '"', '\0');) command.push_back(word);
}

Words compiler() {
  Words command;
  add_words(command, "CXX",
            std::filesystem::exists(build_settings::compiler) ? fmt::format("\"{}\"", build_settings::compiler).c_str()
                                                              : "c++");
  return command;
}

Path installation() { return platform::executable_path().parent_path().parent_path(); }

/// A file's name as an argument, which must not pass for a flag.
std::string argument(const Path& file) {
  return (file.is_relative() && !file.has_parent_path() ? "." / file : file).string();
}

bool has_extension(const Path& file, std::initializer_list<const char*> extensions) {
  return std::ranges::any_of(extensions, [&](const char* extension) { return file.extension() == extension; });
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
    if (entry.path().extension() != ".cl" || !entry.is_regular_file() || std::ranges::any_of(files, is_this)) continue;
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

/// A template is mostly calls into the library, which -O2 takes twice as long to compile and makes no faster.
Path compile(const Path& source, bool is_model, const BuildOptions& options) {
  Path object = options.objects_only && !options.output.empty() ? options.output : with_extension(source, ".obj");
  Words command = compiler();
  command.insert(command.end(), {"-c", "-x", "c++", "-std=c++17",
                                 options.debug ? "-O0"
                                 : is_model    ? "-O1"
                                               : "-O2",
                                 "-I.", "-I" + (installation() / "include/admb-cl").string()});
  command.insert(command.end(), build_settings::model_options.begin(), build_settings::model_options.end());
  if (options.debug) command.insert(command.end(), {"-g", "-DDEBUG"});
  if (options.unchecked) command.insert(command.end(), {"-DADMB_UNCHECKED", "-DOPT_LIB"});
  if (options.shared_library) command.emplace_back("-fPIC");
  add_words(command, "CXXFLAGS");
  command.insert(command.end(), {"-o", argument(object), argument(source)});
  std::cout << "Compiling " << source.string() << '\n';
  if (platform::run(command) != 0)
    throw Error("", fmt::format("{} did not compile; the compiler's messages are above", source.string()));
  return object;
}

void link(const std::vector<Path>& objects, const Path& output, const BuildOptions& options) {
  Words command = compiler();
  if (options.shared_library) command.emplace_back("-shared");
  if (options.static_runtime) command.insert(command.end(), {"-static-libstdc++", "-static-libgcc"});
  command.insert(command.end(), {"-o", argument(output)});
  std::ranges::transform(objects, std::back_inserter(command), argument);
  command.push_back((installation() / "lib/libadmb.a").string());
  command.insert(command.end(), build_settings::link_arguments.begin(), build_settings::link_arguments.end());
  // Under an MPI launcher the program loads that library, and otherwise never looks for it.
  if (std::filesystem::exists((installation() / "lib/libadmb-mpi").concat(platform::library_suffix)))
    command.insert(command.end(), {"-Xlinker", "-rpath", "-Xlinker", (installation() / "lib").string()});
  add_words(command, "LDFLAGS");
  std::cout << "Linking " << output.string() << '\n';
  if (platform::run(command) != 0)
    throw Error("", fmt::format("{} did not link; the linker's messages are above", output.string()));
}

}  // namespace

Path template_path(const Path& name) { return has_extension(name, {".tpl", ".TPL"}) ? name : Path(name) += ".tpl"; }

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

Path build(const std::vector<Path>& inputs, const BuildOptions& options) {
  std::vector<Path> models;
  std::vector<Path> kernel_files;
  std::vector<Path> sources;
  std::vector<Path> objects;
  for (const Path& input : inputs) {
    std::vector<Path>& kind = is_source(input)                ? sources
                              : is_object(input)              ? objects
                              : has_extension(input, {".cl"}) ? kernel_files
                                                              : models;
    kind.push_back(&kind == &models ? template_path(input) : input);
    if (!std::filesystem::is_regular_file(kind.back()))
      throw Error("", fmt::format("there is no file {}", kind.back().string()));
  }
  if (models.size() > 1) throw Error("", "give one template at a time");
  if (models.empty() && !kernel_files.empty()) throw Error("", "a .cl file needs a template that calls it");

  Path output = !options.output.empty() ? options.output : program_path(models.empty() ? inputs[0] : models[0]);
  if (options.shared_library && options.output.empty())
    output = with_extension(models.empty() ? inputs[0] : models[0], platform::library_suffix);
  for (const std::vector<Path>* kind : {&models, &kernel_files, &sources, &objects}) {
    const auto is_output = [&](const Path& input) {
      return std::filesystem::exists(output) && std::filesystem::equivalent(input, output);
    };
    if (std::ranges::any_of(*kind, is_output))
      throw Error("", fmt::format("{} is an input, so it cannot be the result", output.string()));
  }
  // An old program must not pass for the new one if this build fails.
  if (!options.objects_only && std::filesystem::is_regular_file(output)) std::filesystem::remove(output);

  if (!models.empty()) {
    auto place = sources.begin();
    for (const auto& [file, text] : translate(models[0], kernel_files, with_extension(models[0], ".cpp"))) {
      write_file(file, text);
      place = sources.insert(place, file) + 1;
    }
  }
  std::vector<Path> compiled;
  compiled.reserve(sources.size() + objects.size());
  for (const Path& source : sources) compiled.push_back(compile(source, !models.empty() && compiled.empty(), options));
  compiled.insert(compiled.end(), objects.begin(), objects.end());
  if (options.objects_only) return compiled.front();
  link(compiled, output, options);
  return output;
}

}  // namespace admb::tools
