#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace admb::bench {

/// Work of one size, which runs on whatever back end is in use.
class Task {
 public:
  virtual ~Task() = default;
  /// Returns the results.
  [[nodiscard]] virtual const std::vector<double>& run() = 0;

  /// What the host's reference gives for each result, and how large the terms behind it are.
  std::vector<double> expected, scales;
  /// How many numbers of the data one run must read.
  std::size_t numbers_read = 0;
};

struct Workload {
  std::string name;
  std::function<std::unique_ptr<Task>(std::size_t rows)> make;
};

/// Each density, the products, and whole gradients.
[[nodiscard]] std::vector<Workload> workloads();

/// Only adds up eight columns, so its time is that of reading them.
[[nodiscard]] std::unique_ptr<Task> streaming(std::size_t rows);

}  // namespace admb::bench
