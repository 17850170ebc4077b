#include "admb/device/choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <istream>
#include <ostream>
#include <sstream>

#include "admb/base/error.hpp"

namespace admb {
namespace {

std::string key_of(const DeviceFacts& device) { return fmt::format("opencl:{}", device.number); }

std::string ask(std::istream& in, std::ostream& out) {
  std::vector<std::string> keys{"cpu"};
  std::ranges::transform(opencl_devices(), std::back_inserter(keys), key_of);
  out << list_backends();
  while (true) {
    out << fmt::format("Which device (1-{})? ", keys.size()) << std::flush;
    std::string answer;
    if (!(in >> answer)) break;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (answer == std::to_string(i + 1) || answer == keys[i]) return keys[i];
    }
    out << '"' << answer << "\" is not in the list.\n";
  }
  throw Error("", "-device ask got no answer; name the device instead, as in -device cpu");
}

/// A GPU before any other, and one that has the precision before one that does not. Null if there is none.
const DeviceFacts* best_device(Precision precision) {
  const auto merit = [&](const DeviceFacts& device) {
    return std::pair{device.has_doubles || precision == Precision::single, device.is_gpu};
  };
  const auto best = std::ranges::max_element(opencl_devices(), {}, merit);
  return best == opencl_devices().end() ? nullptr : &*best;
}

Backend* gpu_with_doubles() {
  const DeviceFacts* best = best_device(Precision::full);
  return best != nullptr && best->is_gpu && best->has_doubles ? &opencl_backend({{best->number}}) : nullptr;
}

/// None if the name is not that of any.
std::vector<std::size_t> numbers_of(const std::string& name, Precision precision) {
  const std::vector<DeviceFacts>& devices = opencl_devices();
  if (name == "gpu" || name == "opencl") {
    const DeviceFacts* best = best_device(precision);
    if (best != nullptr && (best->is_gpu || name == "opencl")) return {best->number};
    const auto gpu = std::ranges::find_if(devices, &DeviceFacts::is_gpu);
    return gpu == devices.end() ? std::vector<std::size_t>{} : std::vector{gpu->number};
  }
  constexpr std::string_view prefix = "opencl:";
  if (!name.starts_with(prefix)) return {};
  std::vector<std::size_t> numbers;
  std::istringstream list(name.substr(prefix.size()) + ',');
  for (std::string word; std::getline(list, word, ',');) {
    const auto device = std::ranges::find(devices, std::string(prefix) + word, key_of);
    if (device == devices.end()) return {};
    if (std::ranges::count(numbers, device->number) > 0)
      throw Error("", fmt::format("-device {} names a device twice", name));
    numbers.push_back(device->number);
  }
  return numbers;
}

}  // namespace

std::string list_backends() {
  std::string list = fmt::format("{:3}  {:9} {}\n", 1, "cpu", cpu_backend().description());
  for (const DeviceFacts& device : opencl_devices()) {
    list += fmt::format("{:3}  {:9} {}{}\n", device.number + 2, key_of(device), device.description,
                        device.has_doubles ? "" : ", with -precision single only");
  }
  if (opencl_devices().empty()) list += "There is no OpenCL device; is a driver installed?\n";
  return list;
}

DeviceChoice choose_devices(std::string name, Precision precision, Memory memory, std::istream& in, std::ostream& out) {
  if (name == "ask") name = ask(in, out);
  if (name == "auto" || name == "cpu") {
    if (precision == Precision::single || memory == Memory::unified)
      warn("-precision single and -memory unified have an effect only on a named OpenCL device, as with -device gpu");
    return {.find_candidate = name == "auto" ? gpu_with_doubles : nullptr};
  }
  const std::vector<std::size_t> numbers = numbers_of(name, precision);
  if (numbers.empty() && (name == "gpu" || name == "opencl"))
    throw Error(
        "", fmt::format("there is no device \"{}\" on this machine, which has only these:\n{}", name, list_backends()));
  if (numbers.empty()) {
    throw Error("",
                fmt::format("there is no device \"{}\". The choices are auto, cpu, gpu, opencl, list, ask, these, and "
                            "several of them as in opencl:0,1:\n{}",
                            name, list_backends()));
  }
  bool have_doubles = true;
  for (const std::size_t number : numbers) {
    const DeviceFacts& device = opencl_devices()[number];
    have_doubles = have_doubles && device.has_doubles;
    if (!device.has_doubles && precision == Precision::full)
      throw Error("", fmt::format("{}, {}, has no double precision; add -precision single", key_of(device),
                                  device.description));
    if (!device.has_unified_memory && memory == Memory::unified)
      throw Error(
          "", fmt::format("{}, {}, has no unified memory; use -memory explicit", key_of(device), device.description));
  }
  return {have_doubles ? &opencl_backend({numbers, Precision::full, memory}) : &cpu_backend(),
          precision == Precision::single ? &opencl_backend({numbers, precision, memory}) : nullptr};
}

}  // namespace admb
