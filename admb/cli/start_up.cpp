#include "admb/cli/start_up.hpp"

#include <filesystem>
#include <iostream>

#include "admb/base/files.hpp"
#include "admb/base/platform.hpp"
#include "admb/base/platform/windows_words.hpp"
#include "admb/cli/device_flags.hpp"
#include "admb/cli/help.hpp"
#include "admb/cli/job_folder.hpp"
#include "admb/cli/review/review_flags.hpp"
#include "admb/cli/review/review_job.hpp"
#include "admb/cli/session/channel.hpp"
#include "admb/cli/session/value_list.hpp"
#include "admb/device/choice.hpp"
#include "admb/device/dispatch.hpp"
#include "admb/device/profile.hpp"
#include "admb/model/file_names.hpp"
#include "admb/model/input_files.hpp"
#include "admb/simd/threads.hpp"

namespace admb {
namespace {

RunOptions& options_of_this_run() {
  static RunOptions options;
  return options;
}

[[noreturn]] void print_and_exit(const std::string& text) {
  std::cout << text << std::flush;
  std::exit(0);
}

void choose_device(const CommandLine& flags) {
  if (const std::optional<int> threads = flags.count("-threads", 1)) set_thread_count(*threads);
  const char* preset = std::getenv("ADMB_DEVICE");
  const std::string choice = flags.text("-device").value_or(preset != nullptr && *preset != '\0' ? preset : "auto");
  if (choice == "list") print_and_exit(list_backends());
  dispatch::use(choose_devices(choice, precision_from(flags), memory_from(flags), std::cin, std::cout));
  if (flags.has("-profile")) profile::start();
}

void name_model(const CommandLine& flags, const char* program) {
  std::string name = std::filesystem::path(program).filename().string();
  if (*platform::program_suffix != '\0') name.resize(platform::without_exe(name).size());
  if (const std::optional<std::string> folder = flags.text("-wd"))
    ad_comm::working_directory_path = (std::filesystem::path(*folder) / "").string();
  ad_comm::adprogram_name = working_file(name);
}

void open_data(const CommandLine& flags) {
  if (const std::optional<std::string> list = flags.text("--data_list")) {
    flags.refuse_beside("--data_list", {"-ind"});
    use_data_list(*list);
  } else if (const std::optional<std::string> named = flags.text("-ind")) {
    ad_comm::global_datafile = open_text_input(*named, "data file");
  } else {
    // A model that reads no data needs no file, so a missing one is reported only at the first read.
    ad_comm::global_datafile = new cifstream(text_inputs().emplace_back(model_file(".dat")).c_str());
  }
  ad_comm::global_datafile->warn_at_end();
}

void open_starting_values(const CommandLine& flags) {
  const std::optional<std::string> text = flags.text("-ainp");
  const std::optional<std::string> binary = flags.text("-binp");
  if (!text && (binary || std::filesystem::exists(input_path(model_file(".bin"))))) {
    ad_comm::global_bparfile = open_binary_input(binary.value_or(model_file(".bin")), "starting values");
  } else if (text || std::filesystem::exists(input_path(model_file(".pin")))) {
    ad_comm::global_parfile = open_text_input(text.value_or(model_file(".pin")), "starting values");
  }
}

void start_up(const CommandLine& flags, const char* program) {
  platform::keep_freed_memory();
  if (flags.has_any({"-help", "--help", "-?"})) print_and_exit(help_text(program));
  if (flags.has_any({"-version", "--version", "-info"})) print_and_exit(version_text(program));
  if (flags.has("--session")) Channel::open();
  static const WarningListener listener(print_and_keep_warning);
  options_of_this_run() = read_options(flags);
  bound_map = program_options().maps_by_logistic ? BoundMap::logistic : BoundMap::sine;
  text_inputs().clear();
  ad_comm::global_parfile = nullptr;
  ad_comm::global_bparfile = nullptr;
  name_model(flags, program);
  take_part_in_jobs(program_options());
  remove_older_reports();
  if (const std::optional<std::string> inputs = flags.text("--inputs")) borrow_inputs_from(*inputs, program_options());
  if (flags.has("--end_with_input") && !flags.has("--session") && !program_options().job.home) end_with_input();
  choose_device(flags);
  open_data(flags);
  watch_data_as_asked(flags, program_options().job.home.has_value());
  open_starting_values(flags);
  if (program_options().job.has_task) take_start_from_task();
  static std::ofstream log;
  log = std::ofstream(model_file(".log"));
  ad_comm::global_logfile = &log;
}

}  // namespace

void remove_older_reports() {
  if (program_options().writes_html) std::filesystem::remove(model_file(".html"));
  if (program_options().writes_json) std::filesystem::remove(model_file(".json"));
}

CommandLine program_flags() { return {ad_comm::argc, ad_comm::argv}; }

const RunOptions& program_options() { return options_of_this_run(); }

}  // namespace admb

ad_comm::ad_comm(int count, char** words) {
  argc = count;
  argv = words;
  admb::start_up(admb::program_flags(), argv[0]);
}

// These go by the flags themselves, so that they work in TOP_OF_MAIN_SECTION too.
int replicate_index() { return admb::replicate_in(admb::program_flags()); }

int replicate_seed() { return admb::seed_of(replicate_index(), admb::program_flags()); }
