// The constructor acts on a program's flags, so it is in cli/start_up.cpp.
#include "admb/model/ad_comm.hpp"

#include <fmt/format.h>

#include <list>
#include <memory>
#include <sstream>
#include <utility>

#include "admb/base/error.hpp"
#include "admb/base/files.hpp"
#include "admb/model/input_files.hpp"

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
  cifstream* next = admb::open_text_input(file.text(), what);
  if (position != 0) next->seekg(position);
  next->warn_at_end();
  if (current != nullptr) current->warn_of_surplus();
  delete std::exchange(current, next);
  return reached;
}

}  // namespace

std::vector<std::string>& admb::text_inputs() {
  static std::vector<std::string> files;
  return files;
}

cifstream* admb::open_text_input(const std::string& file, const char* what) {
  text_inputs().push_back(file);
  return open_or_refuse<cifstream>(file, what);
}

uistream* admb::open_binary_input(const std::string& file, const char* what) {
  uistream* stream = open_or_refuse<uistream>(file, what);
  // A fit may replace this very file, which Windows refuses while it is open. So the stream reads a copy in memory.
  static std::list<std::stringbuf> copies;
  stream->close();
  static_cast<std::istream*>(stream)->rdbuf(&copies.emplace_back(read_file(input_path(file))));
  return stream;
}

std::streampos ad_comm::change_datafile_name(const adstring& file, const std::streampos& position) {
  return switch_file(global_datafile, file, position, "data file");
}

std::streampos ad_comm::change_pinfile_name(const adstring& file, const std::streampos& position) {
  return switch_file(global_parfile, file, position, "starting values");
}
