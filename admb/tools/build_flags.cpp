#include "admb/tools/build_flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "admb/base/error.hpp"

namespace admb::tools {

BuildFlags::BuildFlags(int argc, char** argv, std::initializer_list<std::string_view> ignored) : has_flags_(argc > 1) {
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i];
    if (word == "-h" || word == "-help" || word == "--help") {
      inputs.clear();
      has_flags_ = false;
      return;
    }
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
    } else if (word == "-precompile") {
      precompiles = true;
    } else if (word == "-o") {
      if (++i == argc) throw Error("-o needs a name");
      options.output = argv[i];
    } else if (!word.starts_with('-')) {
      inputs.emplace_back(word);
    } else if (word != "-r" && word != "-s" && std::ranges::count(ignored, word) == 0) {
      throw Error(fmt::format("there is no flag {}; see {} -help", word, Path(argv[0]).stem().string()));
    }
  }
}

int BuildFlags::print_usage(const char* usage) const {
  std::cout << usage;
  return has_flags_ ? 1 : 0;
}

}  // namespace admb::tools
