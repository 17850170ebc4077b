#include "admb/base/error.hpp"

#include <cstdlib>
#include <iostream>
#include <new>
#include <utility>

#include "admb/base/warnings.hpp"

namespace admb {
namespace {

constinit thread_local const WarningListener::Callback* warning_callback = nullptr;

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

void print_warning(const std::string& text, const std::string& place) {
  std::cout.flush();
  std::cerr << compose(place, "warning", text) << '\n';
}

WarningListener::WarningListener(Callback callback)
    : callback_(std::move(callback)), before_(std::exchange(warning_callback, &callback_)) {}

WarningListener::~WarningListener() { warning_callback = before_; }

void warn(const std::string& text, const std::string& place) {
  if (warning_callback == nullptr) return print_warning(text, place);
  (*warning_callback)(text, place);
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
