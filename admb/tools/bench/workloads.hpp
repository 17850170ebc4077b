#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <random>
#include <string>
#include <vector>

namespace admb::bench {

/// Rows repeat with this period, so that the reference need not visit them all. It is prime, so that no back end's
/// blocks line up with it.
constexpr std::size_t period = 1009;

inline double uniform(std::mt19937& random) { return std::ldexp(static_cast<double>(random()) + 0.5, -32); }

/// Work of one size, which runs on whatever back end is in use.
class Task {
 public:
  virtual ~Task() = default;
  virtual void run() = 0;
  /// Whether the last run's results agree with the reference. This is not timed.
  [[nodiscard]] virtual bool is_verified(double tolerance) = 0;

  [[nodiscard]] bool agrees(const std::vector<double>& results, double tolerance) const {
    for (std::size_t k = 0; k < results.size(); ++k) {
      if (!(std::fabs(results[k] - expected[k]) <= tolerance * scales[k])) return false;
    }
    return true;
  }

  /// What the host's reference gives for each result, and how large the terms behind it are.
  std::vector<double> expected, scales;
  /// How many numbers of the data one run must read.
  std::size_t numbers_read = 0;
};

struct Workload {
  std::string name;
  std::function<std::unique_ptr<Task>(std::size_t rows)> make;
};

/// Each density, the products, whole gradients, and the row workloads.
[[nodiscard]] std::vector<Workload> workloads();
/// Each grouped reduction and row operation, and the shuffler.
[[nodiscard]] std::vector<Workload> row_workloads();

/// Only adds up eight columns, so its time is that of reading them.
[[nodiscard]] std::unique_ptr<Task> streaming(std::size_t rows);

}  // namespace admb::bench
