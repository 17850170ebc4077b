#include "admb/base/error.hpp"
#include "admb/tools/build_flags.hpp"

namespace {

constexpr const char* usage = R"(Usage: tpl2cpp [-o FILE.cpp] MODEL[.tpl]

Translates a template to MODEL.cpp and MODEL.htp, for adcomp. tpl2rem is the same command. The flags -bounds, -dll and
-debug, and those of admb, are accepted with no effect.
)";

int run(int argc, char** argv) {
  const admb::tools::BuildFlags flags(argc, argv, {"-bounds", "-dll", "-debug"});
  if (flags.inputs.size() != 1) return flags.print_usage(usage);
  admb::tools::translate_to_one_source(admb::tools::template_path(flags.inputs[0]), flags.options.output);
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return admb::report_errors(run, argc, argv); }
