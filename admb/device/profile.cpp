#include "admb/device/profile.hpp"

#include <fmt/format.h>

#include <map>
#include <tuple>

#include "admb/base/never_destroyed.hpp"

namespace admb::profile {
namespace {

struct Usage {
  std::size_t calls = 0, rows = 0;
  double seconds = 0;
  Traffic traffic;
};

constinit thread_local bool on = false;
thread_local auto& usages =
    never_destroyed<std::map<std::tuple<std::string, int, std::string>, Usage>>();  // By work, order and device.

}  // namespace

void start() {
  on = true;
  usages.clear();
}

void stop() { on = false; }

bool is_on() { return on; }

void add(const char* work, int order, const Backend& backend, std::size_t rows, double seconds, Traffic traffic) {
  if (!on) return;
  Usage& usage =
      usages[{std::string(work) + (backend.precision() == Precision::single ? " (single)" : ""), order, backend.key()}];
  usage = {usage.calls + 1, usage.rows + rows, usage.seconds + seconds, traffic += usage.traffic};
}

Traffic traffic() {
  Traffic total;
  for (const auto& [key, usage] : usages) total += usage.traffic.launches > 0 ? usage.traffic : Traffic{};
  return total;
}

std::string table() {
  if (usages.empty()) return "This model ran no kernel.\n";
  std::string text = fmt::format("{:36} {:>5} {:10} {:>9} {:>12} {:>10} {:>13}\n", "kernel", "order", "device", "calls",
                                 "rows", "ms", "bytes moved");
  for (const auto& [key, usage] : usages) {
    const auto& [name, order, device] = key;
    text += fmt::format("{:36} {:5} {:10} {:9} {:12} {:10.3f} {:13}\n", name, order, device, usage.calls, usage.rows,
                        1e3 * usage.seconds, usage.traffic.bytes);
    if (usage.traffic.library_products > 0)
      text += fmt::format("{:36} {:5} {:10} {:9}\n", "  its wide products, by CLBlast", order, device,
                          usage.traffic.library_products);
  }
  return text;
}

}  // namespace admb::profile
