#include "admb/base/error.hpp"
#include "admb/tools/build_flags.hpp"

namespace {

int run(int argc, char** argv) {
  const admb::tools::BuildFlags flags(argc, argv);
  if (flags.inputs.empty()) return flags.print_usage("Usage: adlink [flags of admb] MODEL[.obj] [more objects]\n");
  admb::tools::build(admb::tools::with_usual_extension(flags.inputs, ".obj"), flags.options);
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return admb::report_errors(run, argc, argv); }
