#include "admb/base/error.hpp"

#include <cstdlib>
#include <iostream>
#include <new>

#include "admb/base/warning_log.hpp"

namespace admb {
namespace {

constexpr std::size_t most_logged = 200;

std::string compose(const std::string& place, const char* severity, const std::string& text) {
  return (place.empty() ? "" : place + ": ") + severity + ": " + text;
}

}  // namespace

const char* template_name = "";

std::string template_location() {
  if (template_line == Line{}) return "";
  return std::string(template_name) + ":" + std::to_string(static_cast<unsigned>(template_line));
}

Error::Error(const std::string& place, const std::string& text) : std::runtime_error(compose(place, "error", text)) {}

void warn(const std::string& text, const std::string& place) {
  std::cout.flush();
  std::cerr << compose(place, "warning", text) << '\n';
  if (warning_log().size() < most_logged) warning_log().push_back(place.empty() ? text : place + ": " + text);
}

std::vector<std::string>& warning_log() {
  thread_local std::vector<std::string> log;
  return log;
}

int report_errors(int (*body)(int, char**), int argc, char** argv) {
  std::string message;
  try {
    return body(argc, argv);
  } catch (const Error& error) {
    message = error.what();
  } catch (const std::bad_alloc&) {
    message = compose("", "error", "out of memory; check the sizes that the data file gives");
  } catch (const std::exception& error) {
    message = compose("", "error", error.what());
  }
  std::cout.flush();
  std::cerr << message << '\n';
  return 1;
}

}  // namespace admb

void (*ad_exit)(int) = [](int status) { std::exit(status); };
