#include "admb/tools/bench/report.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace admb::bench {
namespace {

using Json = nlohmann::ordered_json;

std::optional<double> gigabytes_a_second(const Timing& timing) {
  if (!timing.seconds) return std::nullopt;
  return 1e-9 * static_cast<double>(timing.bytes) / *timing.seconds;
}

std::optional<double> share_of_bandwidth(const Timing& timing, const DeviceReport& device) {
  if (!timing.seconds || !device.streaming.seconds) return std::nullopt;
  return *gigabytes_a_second(timing) / *gigabytes_a_second(device.streaming);
}

/// The least size at which, and at every larger one, the device is faster than the CPU.
std::optional<std::size_t> wins_from(const Series& device, const Series& cpu) {
  std::optional<std::size_t> rows;
  for (std::size_t i = device.timings.size(); i-- > 0;) {
    if (!device.timings[i].seconds || !(device.timings[i].seconds < cpu.timings[i].seconds)) break;
    rows = device.timings[i].rows;
  }
  return rows;
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace

std::string as_table(const std::vector<DeviceReport>& reports) {
  std::string text;
  for (const DeviceReport& device : reports) {
    const std::optional<double> bandwidth = gigabytes_a_second(device.streaming);
    text += fmt::format("{}: {}, in {} precision. Measured bandwidth: {}.\n", device.key, device.description,
                        device.is_single ? "single" : "double",
                        bandwidth ? fmt::format("{:.1f} GB/s", *bandwidth) : "FAILED");
    text += fmt::format("{:26} {:>10} {:>11} {:>10} {:>9}  {}\n", "workload", "rows", "ms", "bandwidth", "cpu/this",
                        "wins from");
    for (std::size_t w = 0; w < device.series.size(); ++w) {
      const Series& series = device.series[w];
      const std::optional<std::size_t> least = wins_from(series, reports[0].series[w]);
      for (std::size_t i = 0; i < series.timings.size(); ++i) {
        const Timing& timing = series.timings[i];
        text += fmt::format("{:26} {:10} ", series.workload, timing.rows);
        if (!timing.seconds) {
          text += timing.fits ? "FAILED: the results were not verified\n" : "too large for the device's buffers\n";
          continue;
        }
        const std::optional<double> on_cpu = reports[0].series[w].timings[i].seconds;
        const std::optional<double> share = share_of_bandwidth(timing, device);
        const bool sums_up = &device != reports.data() && i + 1 == series.timings.size();
        text += fmt::format("{:11.4f} {:>10} {:>9}{}\n", 1e3 * *timing.seconds,
                            share ? fmt::format("{:.0f}%", 100 * *share) : "",
                            on_cpu ? fmt::format("{:.2f}", *on_cpu / *timing.seconds) : "",
                            !sums_up ? ""
                            : least  ? fmt::format("  {} rows", *least)
                                     : "  no size tried");
      }
    }
    text += '\n';
  }
  return text;
}

std::string as_json(const std::vector<DeviceReport>& reports) {
  Json devices = Json::array();
  for (const DeviceReport& device : reports) {
    Json workloads = Json::array();
    for (std::size_t w = 0; w < device.series.size(); ++w) {
      Json sizes = Json::array();
      for (const Timing& timing : device.series[w].timings) {
        sizes.push_back({{"rows", timing.rows},
                         {"verified", timing.seconds.has_value()},
                         {"fits", timing.fits},
                         {"seconds", or_null(timing.seconds)},
                         {"share_of_bandwidth", or_null(share_of_bandwidth(timing, device))}});
      }
      workloads.push_back({{"name", device.series[w].workload},
                           {"wins_from_rows", or_null(wins_from(device.series[w], reports[0].series[w]))},
                           {"sizes", sizes}});
    }
    devices.push_back({{"device", device.key},
                       {"description", device.description},
                       {"precision", device.is_single ? "single" : "double"},
                       {"gigabytes_a_second", or_null(gigabytes_a_second(device.streaming))},
                       {"workloads", workloads}});
  }
  return devices.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace admb::bench
