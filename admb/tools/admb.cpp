#include <iostream>

#include "admb/base/error.hpp"
#include "admb/tools/build_flags.hpp"
#include "admb/tools/compiler.hpp"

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

The first build with each set of flags precompiles the headers; `admb -precompile [flags]` does only that.

CXX, CXXFLAGS and LDFLAGS are honoured. This is admb-cl, which is independent of the ADMB Foundation.
)";

int run(int argc, char** argv) {
  const admb::tools::BuildFlags flags(argc, argv);
  if (flags.precompiles) admb::tools::precompile_headers(flags.options);
  if (flags.inputs.empty()) return flags.precompiles ? 0 : flags.print_usage(usage);
  const admb::tools::BuildOptions& options = flags.options;
  admb::tools::build(flags.inputs, options);
  std::cout << "\nSuccessfully built "
            << (options.objects_only     ? "object files"
                : options.shared_library ? "shared library"
                                         : "executable")
            << ".\n";
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return admb::report_errors(run, argc, argv); }
