#include <fmt/format.h>

#include <iostream>

#include "admb/base/error.hpp"
#include "admb/tools/builder.hpp"

namespace {

constexpr const char* usage = R"(Usage: admb [flags] MODEL[.tpl] [more files]

Builds a model's program from its template. More files may be C++ sources (.cpp .c .cc .cxx), kernels (.cl), objects
(.o .obj) and archives (.a). A .cl file beside the template is found by itself. Without a template, it builds a C++
program that uses the library.

  -f        leave out the checks of array indices
  -g        build for a debugger
  -o NAME   name the result
  -c        stop after compiling
  -d        make a shared library
  -p        link the C++ run-time library statically
  -r, -s    accepted, with no effect

CXX, CXXFLAGS and LDFLAGS are honoured. This is admb-cl, which is independent of the ADMB Foundation.
)";

int run(int argc, char** argv) {
  admb::tools::BuildOptions options;
  std::vector<admb::tools::Path> inputs;
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i];
    if (word == "-h" || word == "-help" || word == "--help") return std::cout << usage, 0;
    if (word == "-f") {
      options.unchecked = true;
    } else if (word == "-g") {
      options.debug = true;
    } else if (word == "-c") {
      options.objects_only = true;
    } else if (word == "-d") {
      options.shared_library = true;
    } else if (word == "-p") {
      options.static_runtime = true;
    } else if (word == "-o") {
      if (++i == argc) throw admb::Error("-o needs a name");
      options.output = argv[i];
    } else if (!word.starts_with('-')) {
      inputs.emplace_back(word);
    } else if (word != "-r" && word != "-s") {
      throw admb::Error(fmt::format("there is no flag {}; see admb -help", word));
    }
  }
  if (inputs.empty()) return std::cout << usage, argc == 1 ? 0 : 1;
  admb::tools::build(inputs, options);
  std::cout << "\nSuccessfully built "
            << (options.objects_only     ? "object files"
                : options.shared_library ? "shared library"
                                         : "executable")
            << ".\n";
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return admb::report_errors(run, argc, argv); }
