#include "admb/device/choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <istream>
#include <ostream>

#include "admb/base/error.hpp"

namespace admb {
namespace {

Backend& ask(std::istream& in, std::ostream& out) {
  const std::vector<Backend*> backends = available_backends();
  out << list_backends();
  for (std::string answer; out << fmt::format("Which device (1-{})? ", backends.size()) << std::flush, in >> answer;) {
    for (std::size_t i = 0; i < backends.size(); ++i) {
      if (answer == std::to_string(i + 1) || answer == backends[i]->key()) return *backends[i];
    }
    out << '"' << answer << "\" is not in the list.\n";
  }
  throw Error("", "-device ask got no answer; name the device instead, as in -device cpu");
}

}  // namespace

std::string list_backends() {
  std::string list;
  int number = 0;
  for (const Backend* backend : available_backends()) {
    list += fmt::format("{:3}  {:9} {}\n", ++number, backend->key(), backend->description());
  }
  if (number == 1) list += "There is no OpenCL device with double precision; is a driver installed?\n";
  return list;
}

Backend& choose_backend(const std::string& choice, std::istream& in, std::ostream& out) {
  // A batch's arguments and partials cross the bus at every evaluation, which takes about as long as the host needs
  // to compute them.
  if (choice == "auto" || choice == "cpu") return cpu_backend();
  if (choice == "ask") return ask(in, out);
  const std::vector<Backend*>& devices = opencl_backends();
  const auto gpu = std::ranges::find_if(devices, &Backend::is_gpu);
  if ((choice == "gpu" || choice == "opencl") && gpu != devices.end()) return **gpu;
  for (Backend* device : devices) {
    if (choice == "opencl" || choice == device->key()) return *device;
  }
  throw Error(
      "", fmt::format("there is no device \"{}\". The choices are auto, cpu, gpu, opencl, list, ask, and these:\n{}",
                      choice, list_backends()));
}

}  // namespace admb
