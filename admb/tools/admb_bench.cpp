#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "admb/base/error.hpp"
#include "admb/cli/device_flags.hpp"
#include "admb/device/dispatch.hpp"
#include "admb/device/profile.hpp"
#include "admb/simd/threads.hpp"
#include "admb/tools/bench/report.hpp"
#include "admb/tools/bench/workloads.hpp"

namespace {

using namespace admb;
using namespace admb::bench;

constexpr const char* usage = R"(Usage: admb-bench [flags]

Times the densities, matrix products, whole gradients and row operations, with their data resident, on the CPU and on
devices. A time is printed only if the results agree with the host's reference; otherwise the exit status is 1.

  -device D      beside the CPU, only this: gpu, opencl, opencl:N, opencl:N,M or cpu (default: each device); or list
  -precision P   double (default) or single, for the devices
  -memory M      explicit (default) or unified
  -threads N     threads on the CPU (default: one a core)
  -sizes A,B,..  numbers of rows (1000,10000,100000,1000000); a wide product has a hundredth of them
  -only TEXT     only the workloads with this in their name
  -json          print JSON, not a table
)";

Backend& backend_of(const DeviceChoice& choice) { return choice.single != nullptr ? *choice.single : *choice.full; }

/// The median of runs that take a tenth of a second in all, after one that sends the data and builds the kernels.
Timing measure(Task& task, std::size_t rows, const DeviceChoice& choice) {
  dispatch::use(choice);
  const dispatch::SinglePrecision if_chosen;
  const int faults = dispatch::faults();
  const int misfits = dispatch::misfits();
  const bool is_single = choice.single != nullptr;
  Timing timing{rows, task.numbers_read * (is_single ? sizeof(float) : sizeof(double))};
  std::vector<double> times;
  for (double total = 0; times.size() < 4 || (total < 0.1 && times.size() < 1000);) {
    const profile::Stopwatch watch;
    task.run();
    times.push_back(watch.seconds());
    total += times.size() > 1 ? times.back() : 0;
    // After a fault the CPU does the work, whose time must not pass for the device's.
    timing.fits = dispatch::misfits() == misfits;
    if (!timing.fits || !task.is_verified(is_single ? 2e-5 : 1e-11) || dispatch::faults() != faults) return timing;
  }
  std::sort(times.begin() + 1, times.end());
  timing.seconds = times[(times.size() + 1) / 2];
  return timing;
}

std::vector<DeviceChoice> choices_from(const CommandLine& flags) {
  const Precision precision = precision_from(flags);
  const Memory memory = memory_from(flags);
  std::vector<std::string> names;
  if (const std::optional<std::string> name = flags.text("-device")) {
    names = {*name};
  } else {
    std::ranges::transform(available_backends(precision), std::back_inserter(names), &Backend::key);
  }
  std::vector<DeviceChoice> choices{{}};
  for (const std::string& name : names) {
    if (name != "cpu" && name != "auto")
      choices.push_back(choose_devices(name, precision, memory, std::cin, std::cerr));
  }
  return choices;
}

std::vector<std::size_t> sizes_from(const CommandLine& flags) {
  constexpr double most_rows = 1e8;
  std::vector<double> sizes = flags.numbers("-sizes");
  if (sizes.empty()) sizes = {1e3, 1e4, 1e5, 1e6};
  if (std::ranges::any_of(sizes,
                          [](double size) { return !(size >= 1 && size <= most_rows) || size != std::floor(size); }))
    throw Error("", "-sizes takes whole numbers from 1 to 100000000");
  std::ranges::sort(sizes);
  return {sizes.begin(), sizes.end()};
}

int run(int argc, char** argv) {
  const CommandLine flags(argc, argv);
  if (flags.has_any({"-h", "-help", "--help"})) {
    std::cout << usage;
    return 0;
  }
  if (const std::optional<int> threads = flags.count("-threads", 1)) set_thread_count(*threads);
  if (flags.text("-device") == "list") return std::cout << list_backends(), 0;
  const std::vector<std::size_t> sizes = sizes_from(flags);
  const std::string only = flags.text("-only").value_or("");
  const bool prints_json = flags.has("-json");
  const std::vector<DeviceChoice> choices = choices_from(flags);
  if (!flags.unknown_flags().empty())
    throw Error("", fmt::format("the flag {} is not understood\n{}", flags.unknown_flags()[0], usage));
  std::vector<Workload> chosen = workloads();
  std::erase_if(chosen, [&](const Workload& workload) { return workload.name.find(only) == std::string::npos; });
  if (chosen.empty()) throw Error("", fmt::format("no workload has \"{}\" in its name", only));

  bool all_verified = true;
  const auto checked = [&](const Timing& timing) {
    all_verified = all_verified && (timing.seconds || !timing.fits);
    return timing;
  };
  std::vector<DeviceReport> reports;
  reports.reserve(choices.size());
  for (const auto task = streaming(4 * sizes.back()); const DeviceChoice& choice : choices) {
    reports.push_back({backend_of(choice).key(), backend_of(choice).description(), choice.single != nullptr,
                       checked(measure(*task, 4 * sizes.back(), choice))});
  }
  for (const Workload& workload : chosen) {
    for (DeviceReport& report : reports) report.series.push_back({workload.name});
    for (const std::size_t rows : sizes) {
      const std::unique_ptr<Task> task = workload.make(rows);
      for (std::size_t i = 0; i < choices.size(); ++i)
        reports[i].series.back().timings.push_back(checked(measure(*task, rows, choices[i])));
    }
  }
  std::cout << (prints_json ? as_json(reports) : as_table(reports));
  return all_verified ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) { return admb::report_errors(run, argc, argv); }
