#include "admb/base/error.hpp"
#include "admb/tools/build_flags.hpp"

namespace {

int run(int argc, char** argv) {
  admb::tools::BuildFlags flags(argc, argv);
  if (flags.inputs.empty())
    return flags.print_usage("Usage: adcomp [flags of admb] MODEL[.cpp]\n\nCompiles to MODEL.obj.\n");
  flags.options.objects_only = true;
  admb::tools::build(admb::tools::with_usual_extension(flags.inputs, ".cpp"), flags.options);
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return admb::report_errors(run, argc, argv); }
