#pragma once

#include <cmath>
#include <string>

#include "admb/device/choice.hpp"
#include "admb/device/kernel_check.hpp"

/// Sends work to the chosen back end, adds it to the profile, and samples its results while they are being checked.
/// A device that fails gets a warning and is replaced by the CPU, which does the same work again.
namespace admb::dispatch {

void use(const DeviceChoice& choice);
/// Where work goes now.
[[nodiscard]] Backend& backend();
/// Whether any work may have gone to a device that has not been given up.
[[nodiscard]] bool uses_device();

/// Goes on without the device, whose results are wrong.
void distrust_device(const std::string& reason);
/// How often a device has been given up.
[[nodiscard]] int faults();
/// How often that was for wrong results. Those from before a change in this number are not to be trusted.
[[nodiscard]] int wrong_results();

void evaluate(const Batch& batch);
void evaluate_on_cpu(const Batch& batch);
/// Evaluates one row on the host: it would take longer to send than to compute. `part` is the kernel or its main part;
/// the profile and the audit go by the whole.
void evaluate_one(const Kernel& kernel, const Kernel& part, int order, const double* arguments, double* coefficients);
void multiply(const DenseProduct& product);

/// Rows that follow the choice of back end, and stay there from one run to the next.
class Rows {
 public:
  explicit Rows(const RowData& data) : data_(data) {}
  void run(const RowProgram& program, const double* inputs, double* results);

 private:
  void run_on(Backend& backend, const RowProgram& program, const double* inputs, double* results);
  void consider_moving(const RowProgram& program, const double* inputs, const double* results, double seconds);

  const RowData& data_;
  const Backend* holder_ = nullptr;
  std::unique_ptr<ResidentRows> resident_;
  bool has_tried_candidate_ = false, prefers_candidate_ = false;
  double fastest_on_cpu_ = HUGE_VAL;
};

/// While one exists, derivatives are computed in single precision, if the choice has a back end for that.
class SinglePrecision {
 public:
  SinglePrecision();
  SinglePrecision(const SinglePrecision&) = delete;
  SinglePrecision& operator=(const SinglePrecision&) = delete;
  ~SinglePrecision();

  [[nodiscard]] static bool is_available();
};

/// While one exists, all work stays on the CPU.
class OnCpu {
 public:
  OnCpu();
  OnCpu(const OnCpu&) = delete;
  OnCpu& operator=(const OnCpu&) = delete;
  ~OnCpu();
};

/// While one exists, a sample of every batch is checked, and the findings are added to `tally`.
class Audit {
 public:
  explicit Audit(KernelTally& tally);
  Audit(const Audit&) = delete;
  Audit& operator=(const Audit&) = delete;
  ~Audit();
};

}  // namespace admb::dispatch
