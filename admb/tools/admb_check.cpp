#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iostream>
#include <random>

#include "admb/base/error.hpp"
#include "admb/base/files.hpp"
#include "admb/base/platform.hpp"
#include "admb/kernels/builtin_kernels.hpp"
#include "admb/tools/builder.hpp"

namespace {

namespace fs = std::filesystem;
using admb::tools::Path;

constexpr const char* usage = R"(Usage: admb-check MODEL [the model's flags]
       admb-check --kernels [FILE.cl] [--single]

The first compares a model's derivative in each parameter with a finite difference. It builds the model if need be,
runs it in its own folder, and writes no results. The second checks the library's kernels, or those in a file, at every
order on every device, in double or else single precision. Both exit with 1 on a mismatch, and the first also
if it decides nothing.
)";

/// A folder for temporary files, which goes with this object.
class Scratch {
 public:
  Scratch() {
    do {
      folder_ = fs::temp_directory_path() / fmt::format("admb-check-{:x}", std::random_device()());
    } while (!fs::create_directory(folder_));
    fs::permissions(folder_, fs::perms::owner_all);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }
  Path operator/(const char* name) const { return folder_ / name; }

 private:
  Path folder_;
};

int check_kernel_file(const Path& file, bool is_single) {
  const admb::tpl::KernelFile kernels = admb::tools::read_kernel_file(file, 1);
  const Scratch scratch;
  admb::write_file(
      scratch / "check.cpp",
      fmt::format(
          "{}#include <iostream>\nint main() {{\nusing namespace admb::user_kernels;\n"
          "const admb::Kernel* list[] = {{&{}}};\nreturn admb::check_kernels(list, {}, std::cout, {}) ? 0 : 1;\n}}\n",
          kernels.definitions(), fmt::join(kernels.names(), ", &"), kernels.names().size(), is_single));
  return admb::platform::run({admb::tools::build({scratch / "check.cpp"}, {}).string()});
}

/// Whether a template, or a kernel file beside it, has changed since the program was built.
bool is_stale(const Path& program, const Path& model) {
  if (!fs::exists(program)) return true;
  const auto is_newer = [&](const Path& source) {
    return (source == model || source.extension() == ".cl") &&
           fs::last_write_time(source) > fs::last_write_time(program);
  };
  return std::any_of(fs::directory_iterator(model.parent_path()), fs::directory_iterator(), is_newer);
}

int check_model(const Path& name, const std::vector<std::string>& flags) {
  const Path model = fs::absolute(admb::tools::template_path(name));
  const Path program = admb::tools::program_path(model);
  if (!fs::exists(model) && !fs::exists(program))
    throw admb::Error(fmt::format("there is no file {}", admb::tools::template_path(name).string()));
  fs::current_path(model.parent_path());
  if (is_stale(program, model)) admb::tools::build({model.filename()}, {});
  std::vector<std::string> command{program.string(), "-check"};
  command.insert(command.end(), flags.begin(), flags.end());
  return admb::platform::run(command);
}

int run(int argc, char** argv) {
  std::vector<std::string> words(argv + 1, argv + argc);
  if (words.empty() || words[0] == "-h" || words[0] == "-help" || words[0] == "--help") {
    std::cout << usage;
    return 0;
  }
  if (!words[0].starts_with('-')) return check_model(words[0], {words.begin() + 1, words.end()});
  const bool is_single = std::erase(words, "--single") > 0;
  if (words.empty() || words[0] != "--kernels" || words.size() > 2)
    throw admb::Error(fmt::format("these arguments are not understood\n{}", usage));
  if (words.size() == 2) return check_kernel_file(words[1], is_single);
  return admb::check_kernels(admb::kernels::all().data(), admb::kernels::all().size(), std::cout, is_single) ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) { return admb::report_errors(run, argc, argv); }
