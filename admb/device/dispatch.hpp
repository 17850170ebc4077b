#pragma once

#include <string>

#include "admb/device/backend.hpp"
#include "admb/device/kernel_check.hpp"

namespace admb {

/// Sends work to the chosen back end, keeps its profile, and samples its results while they are being checked.
/// A device that fails gets a warning and is replaced by the CPU, which does the same work again.
namespace dispatch {

void use(Backend& backend);
[[nodiscard]] Backend& backend();

/// How often a device has been given up. Results from before a change in this number are not to be trusted.
[[nodiscard]] int faults();

void evaluate(const Batch& batch);
/// Evaluates one row on the host: it would take longer to send than to compute.
void evaluate_one(const Kernel& kernel, int order, const double* arguments, double* coefficients);
void multiply(const DenseProduct& product);

/// While one exists, a sample of every batch is checked, and the findings are added to `tally`.
class Audit {
 public:
  explicit Audit(KernelTally& tally);
  Audit(const Audit&) = delete;
  Audit& operator=(const Audit&) = delete;
  ~Audit();
};

void start_profile();
/// A table of time, calls and bytes moved, by kernel and device.
[[nodiscard]] std::string profile();

}  // namespace dispatch
}  // namespace admb
