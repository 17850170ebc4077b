#include "admb/model/ad_comm.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <iostream>
#include <memory>
#include <utility>

#include "admb/base/error.hpp"
#include "admb/base/files.hpp"
#include "admb/base/platform.hpp"
#include "admb/device/choice.hpp"
#include "admb/device/dispatch.hpp"
#include "admb/device/profile.hpp"
#include "admb/model/flags.hpp"
#include "admb/model/job_folder.hpp"
#include "admb/simd/threads.hpp"

int ad_comm::argc = 0;
char** ad_comm::argv = nullptr;
adstring ad_comm::adprogram_name;
adstring ad_comm::working_directory_path;
cifstream* ad_comm::global_datafile = nullptr;
cifstream* ad_comm::global_parfile = nullptr;
uistream* ad_comm::global_bparfile = nullptr;
std::ofstream* ad_comm::global_logfile = nullptr;

namespace {

template <class Stream>
Stream* open_or_refuse(const std::string& file, const char* what) {
  auto stream = std::make_unique<Stream>(admb::input_path(file).string().c_str());
  if (!*stream) throw admb::Error(fmt::format("cannot read the {} {}: it is missing or unreadable", what, file));
  return stream.release();
}

std::streampos switch_file(cifstream*& current, const adstring& file, std::streampos position, const char* what) {
  const std::streampos reached =
      current != nullptr && current->is_open() ? current->rdbuf()->pubseekoff(0, std::ios::cur) : std::streampos(0);
  cifstream* next = open_or_refuse<cifstream>(file.text(), what);
  if (position != 0) next->seekg(position);
  next->warn_at_end();
  delete std::exchange(current, next);
  return reached;
}

[[noreturn]] void print_and_exit(const std::string& text) {
  std::cout << text << std::flush;
  std::exit(0);
}

void choose_device(const admb::CommandLine& flags) {
  if (const std::optional<int> threads = flags.count("-threads", 1)) admb::set_thread_count(*threads);
  const char* preset = std::getenv("ADMB_DEVICE");
  const std::string choice = flags.text("-device").value_or(preset != nullptr && *preset != '\0' ? preset : "auto");
  if (choice == "list") print_and_exit(admb::list_backends());
  admb::dispatch::use(
      admb::choose_devices(choice, admb::settings().precision, admb::settings().memory_kind, std::cin, std::cout));
  if (flags.has("-profile")) admb::profile::start();
}

}  // namespace

ad_comm::ad_comm(int count, char** words) {
  admb::platform::keep_freed_memory();
  argc = count;
  argv = words;
  const admb::CommandLine flags(argc, argv);
  if (flags.has("-help") || flags.has("--help") || flags.has("-?")) print_and_exit(admb::help_text(argv[0]));
  if (flags.has("-version") || flags.has("--version") || flags.has("-info"))
    print_and_exit(admb::version_text(argv[0]));
  admb::read_settings(flags);
  admb::take_part_in_jobs(flags);
  choose_device(flags);

  std::string name = std::filesystem::path(argv[0]).filename().string();
  if (name.ends_with(admb::platform::program_suffix))
    name.resize(name.size() - std::string_view(admb::platform::program_suffix).size());
  if (const std::optional<std::string> folder = flags.text("-wd"))
    working_directory_path = (std::filesystem::path(*folder) / "").string();
  name = working_directory_path.text() + name;
  adprogram_name = name;

  // A model that reads no data needs no file, so a missing one is reported only at the first read.
  const std::optional<std::string> data = flags.text("-ind");
  global_datafile = data ? open_or_refuse<cifstream>(*data, "data file") : new cifstream((name + ".dat").c_str());
  global_datafile->warn_at_end();

  const std::optional<std::string> text = flags.text("-ainp");
  const std::optional<std::string> binary = flags.text("-binp");
  if (!text && (binary || std::filesystem::exists(name + ".bin"))) {
    global_bparfile = open_or_refuse<uistream>(binary.value_or(name + ".bin"), "starting values");
  } else if (text || std::filesystem::exists(name + ".pin")) {
    global_parfile = open_or_refuse<cifstream>(text.value_or(name + ".pin"), "starting values");
  }
  static std::ofstream log;
  log.open(name + ".log");
  global_logfile = &log;
}

// These go by the flags themselves, so that they work in TOP_OF_MAIN_SECTION too.
int replicate_index() { return admb::replicate_in(admb::CommandLine(ad_comm::argc, ad_comm::argv)); }

int replicate_seed() { return admb::seed_of(replicate_index(), admb::CommandLine(ad_comm::argc, ad_comm::argv)); }

std::streampos ad_comm::change_datafile_name(const adstring& file, const std::streampos& position) {
  return switch_file(global_datafile, file, position, "data file");
}

std::streampos ad_comm::change_pinfile_name(const adstring& file, const std::streampos& position) {
  return switch_file(global_parfile, file, position, "starting values");
}
