#pragma once

#include <cmath>
#include <functional>
#include <string>

#include "admb/device/choice.hpp"
#include "admb/device/kernel_check.hpp"

/// Sends work to the chosen back end, adds it to the profile, and samples its results while they are being checked.
/// A device that fails gets a warning and is replaced by the CPU, which does the same work again.
namespace admb::dispatch {

void use(const DeviceChoice& choice);
/// Where work goes now.
[[nodiscard]] Backend& backend();
/// Where it goes if it needs full precision.
[[nodiscard]] Backend& full_backend();
/// Whether any work may have gone to a device that has not been given up.
[[nodiscard]] bool uses_device();

/// Warns, and goes on without the device.
void give_up_device(const std::string& reason);
/// The same for one whose results are wrong.
void distrust_device(const std::string& reason);
/// How often a device has been given up.
[[nodiscard]] int faults();
/// How often that was for wrong results. Those from before a change in this number are not to be trusted.
[[nodiscard]] int wrong_results();

/// How often work was left on the CPU because it was too large for a device's buffers or kernels.
[[nodiscard]] int misfits();

/// Whether this call of some work, known by its address, is to be checked. Under an Audit its calls 1, 2, 4, 8 and so
/// on are, so that a model with many small ones stays cheap to check.
[[nodiscard]] bool is_audit_due(const void* work);
/// Within rounding, relative to the largest finite result on the CPU.
[[nodiscard]] bool agrees_with_cpu(std::span<const double> on_device, std::span<const double> on_cpu);

void evaluate(const Batch& batch);
void evaluate_on_cpu(const Batch& batch);
/// Evaluates one row on the host: it would take longer to send than to compute. `part` is the kernel or its main part;
/// the profile and the audit go by the whole.
void evaluate_one(const Kernel& kernel, const Kernel& part, int order, const double* arguments, double* coefficients);
void multiply(const DenseProduct& product);

/// `varies` says whether derivatives will be taken; if not, the result does not depend on the choice of precision.
void compute(const RowOperation& operation, const double* m, const double* w, bool varies, double* result);

/// Where some resident work runs: on the chosen back end or, under `auto`, on a GPU that has proved faster at it.
class Placement {
 public:
  /// Fills the results that it is given.
  using Work = std::function<void(Backend&, double*)>;

  /// Unless `data_size` is 0, this run may serve as a GPU's trial, for which so many numbers must be sent.
  void run(const Work& work, std::span<double> results, std::size_t data_size);

 private:
  void consider_moving(const Work& work, std::span<const double> results, std::size_t data_size, double seconds);

  bool has_tried_candidate_ = false, prefers_candidate_ = false;
  double fastest_on_cpu_ = HUGE_VAL;
};

/// Rows that follow the choice of back end, and stay there from one run to the next.
class Rows {
 public:
  explicit Rows(const RowData& data) : data_(data) {}
  void run(const RowProgram& program, const double* inputs, double* results);

 private:
  void run_on(Backend& backend, const RowProgram& program, const double* inputs, double* results);

  const RowData& data_;
  const Backend* holder_ = nullptr;
  std::unique_ptr<ResidentRows> resident_;
  std::unique_ptr<ResidentRows> on_cpu_;  ///< For programs that the holder cannot run.
  Placement placement_;
};

/// Arrays that do the same. Where no device holds them, their owner does the work in its own way.
class Arrays {
 public:
  /// Each fills the results that it is given.
  struct Work {
    int order;  ///< Of the derivatives, for the profile.
    std::function<Traffic(ResidentArrays&, double*)> on_device;
    std::function<void(double*)> on_cpu;
  };

  /// The program must outlive this object. `name` and `rows` are for the profile.
  Arrays(const ArrayProgram& program, const char* name, std::size_t rows)
      : program_(program), name_(name), rows_(rows) {}
  void run(const Work& work, std::span<double> results);
  /// On the chosen back end, and never in a trial. Unless it `varies`, in full precision.
  void run_as_chosen(const Work& work, bool varies, double* results);

 private:
  void run_on(Backend& backend, const Work& work, double* results);

  const ArrayProgram& program_;
  const char* name_;
  std::size_t rows_;
  const Backend* holder_ = nullptr;
  std::unique_ptr<ResidentArrays> resident_;
  Placement placement_;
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

 private:
  bool was_on_cpu_;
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
