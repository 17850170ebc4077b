#pragma once

#include <optional>
#include <string>
#include <vector>

namespace admb::bench {

struct Timing {
  std::size_t rows = 0, bytes = 0;
  std::optional<double> seconds;  ///< Nothing unless the results were verified.
  bool fits = true;               ///< In the device's largest buffer; otherwise the device did not run it.
};

/// One workload on one back end, by rising size.
struct Series {
  std::string workload;
  std::vector<Timing> timings;
};

struct DeviceReport {
  std::string key, description;
  bool is_single;
  Timing streaming;
  std::vector<Series> series;
};

/// The first report is the CPU's, and all have the same workloads and sizes.
[[nodiscard]] std::string as_table(const std::vector<DeviceReport>& reports);
[[nodiscard]] std::string as_json(const std::vector<DeviceReport>& reports);

}  // namespace admb::bench
