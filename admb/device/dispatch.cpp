#include "admb/device/dispatch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "admb/base/error.hpp"
#include "admb/base/never_destroyed.hpp"
#include "admb/device/cache.hpp"
#include "admb/device/profile.hpp"

namespace admb::dispatch {
namespace {

struct State {
  DeviceChoice choice;
  bool is_single = false, is_on_cpu = false;
  int faults = 0, wrong_results = 0, misfits = 0;

  Backend* candidate = nullptr;
  double seconds_in_resident_work = 0;  ///< On the CPU, while there may be a candidate.
  std::optional<double> start_up_seconds;

  KernelTally* audit = nullptr;
  std::map<const void*, unsigned> audited_calls;
  std::set<const Kernel*> reported;
};

State& state() {
  thread_local auto& instance = never_destroyed<State>();
  return instance;
}

template <class Work>
void timed(const char* name, int order, const Backend& backend, std::size_t rows, const Work& work) {
  if (!profile::is_on()) {
    work();
    return;
  }
  const profile::Stopwatch watch;
  const Traffic traffic = work();
  profile::add(name, order, backend, rows, watch.seconds(), traffic);
}

template <class Work>
void with_fallback(Backend& backend, const Work& work) {
  try {
    work(backend);
  } catch (const DeviceFault& fault) {
    give_up_device(fault.what());
    work(cpu_backend());
  }
}

void audit(const Batch& batch, Backend& backend) {
  if (!is_audit_due(batch.kernel)) return;
  const KernelTally before = *state().audit;
  const std::optional<std::string> problem = check_sample(batch, backend, *state().audit);
  if (!problem) return;
  KernelTally same_sample = before;
  if (&backend != &cpu_backend() && !check_sample(batch, cpu_backend(), same_sample)) {
    ++state().wrong_results;
    throw DeviceFault(*problem);
  }
  ++state().audit->mismatches;
  if (state().reported.insert(batch.kernel).second) warn(*problem + "\nThe kernel's own source is at fault.");
}

/// In single precision, terms that cancel leave no bound on the error relative to the results, so that is not judged.
void audit(const RowOperation& operation, const double* m, const double* w, std::span<const double> results,
           const Backend& backend) {
  if (backend.precision() == Precision::single) return;
  std::vector<double> expected(results.size());
  compute_on_cpu(operation, m, w, expected.data());
  if (agrees_with_cpu(results, expected)) return;
  ++state().wrong_results;
  throw DeviceFault(fmt::format("{} and the CPU disagree on {}", backend.key(), operation.name));
}

std::unique_ptr<ResidentArrays> hold(Backend& backend, const ArrayProgram& program, Traffic& traffic) {
  std::unique_ptr<ResidentArrays> resident = backend.hold(program, traffic);
  if (!resident && &backend != &cpu_backend()) ++state().misfits;
  return resident;
}

/// Has load(traffic) make `resident` anew, unless `backend` is its holder already.
template <class Resident, class Load>
void move_to(const Backend& backend, const Backend*& holder, std::unique_ptr<Resident>& resident, const char* name,
             std::size_t rows, const Load& load) {
  if (holder == &backend) return;
  holder = nullptr;
  resident.reset();
  const profile::Stopwatch watch;
  Traffic traffic;
  resident = load(traffic);
  holder = &backend;
  if (traffic.bytes > 0) profile::add(name, 0, backend, rows, watch.seconds(), traffic);
}

constexpr std::string_view start_up_key = "seconds from nothing to a device's first fused sum";

/// As last measured on this machine.
double start_up_seconds() {
  if (!state().start_up_seconds)
    state().start_up_seconds = std::atof(cache::find(start_up_key).value_or("0.5").c_str());
  return *state().start_up_seconds;
}

}  // namespace

void use(const DeviceChoice& choice) {
  state().choice = choice;
  state().candidate = nullptr;
  state().seconds_in_resident_work = 0;
  state().start_up_seconds.reset();
}

Backend& full_backend() { return state().is_on_cpu ? cpu_backend() : *state().choice.full; }

Backend& backend() {
  const bool is_single = state().is_single && !state().is_on_cpu && SinglePrecision::is_available();
  return is_single ? *state().choice.single : full_backend();
}

bool uses_device() { return &backend() != &cpu_backend() || state().candidate != nullptr; }

void give_up_device(const std::string& reason) {
  State& now = state();
  const Backend* device = now.choice.single != nullptr ? now.choice.single
                          : now.candidate != nullptr   ? now.candidate
                                                       : now.choice.full;
  warn(fmt::format("{}\nThe work goes on on the CPU, without {}.", reason, device->description()));
  now.choice = {};
  now.candidate = nullptr;
  ++now.faults;
}

void distrust_device(const std::string& reason) {
  ++state().wrong_results;
  give_up_device(reason);
}

int faults() { return state().faults; }

int wrong_results() { return state().wrong_results; }

int misfits() { return state().misfits; }

bool is_audit_due(const void* work) {
  return state().audit != nullptr && std::has_single_bit(++state().audited_calls[work]);
}

bool agrees_with_cpu(std::span<const double> on_device, std::span<const double> on_cpu) {
  constexpr double tolerance = 1e-8;  // A device adds in another order, which over millions of rows may cost this much.
  double size = 1;
  for (const double result : on_cpu) size = std::max(size, std::isfinite(result) ? std::fabs(result) : 0);
  return std::ranges::equal(
      on_device, on_cpu, [&](double a, double b) { return !std::isfinite(b) || std::fabs(a - b) <= tolerance * size; });
}

void evaluate(const Batch& batch) {
  // A batch with no derivatives makes constants, which must not depend on the precision.
  with_fallback(batch.order == 0 ? full_backend() : backend(), [&](Backend& backend) {
    timed(batch.kernel->name, batch.order, backend, batch.rows, [&] { return backend.evaluate(batch); });
    if (state().audit != nullptr) audit(batch, backend);
  });
}

void evaluate_on_cpu(const Batch& batch) {
  timed(batch.kernel->name, batch.order, cpu_backend(), batch.rows, [&] { return cpu_backend().evaluate(batch); });
}

void evaluate_one(const Kernel& kernel, const Kernel& part, int order, const double* arguments, double* coefficients) {
  if (!profile::is_on() && state().audit == nullptr) return part.evaluate_one(order, arguments, coefficients);
  timed(kernel.name, order, cpu_backend(), 1, [&] {
    part.evaluate_one(order, arguments, coefficients);
    return Traffic{};
  });
  if (state().audit == nullptr) return;
  Batch batch{.kernel = &kernel, .order = order, .rows = 1};
  for (int i = 0; i < kernel.arity; ++i) batch.arguments.at(i).values = arguments + i;
  audit(batch, cpu_backend());
}

void multiply(const DenseProduct& product) {
  with_fallback(full_backend(), [&](Backend& backend) {
    timed("matrix product", 0, backend, product.rows, [&] { return backend.multiply(product); });
  });
}

void compute(const RowOperation& operation, const double* m, const double* w, bool varies, double* result) {
  const std::span results(result, operation.result_size());
  with_fallback(varies ? backend() : full_backend(), [&](Backend& backend) {
    const profile::Stopwatch watch;
    Traffic traffic;
    const ArrayProgram program = &backend == &cpu_backend() ? ArrayProgram{} : ArrayProgram::of(operation, m, w);
    const std::unique_ptr<ResidentArrays> resident = hold(backend, program, traffic);
    if (resident) {
      traffic += resident->compute({});
      traffic += resident->read(0, results);
    } else {
      compute_on_cpu(operation, m, w, result);
    }
    profile::add(operation.name, 0, resident ? backend : cpu_backend(), operation.rows, watch.seconds(), traffic);
    if (resident && state().audit != nullptr) audit(operation, m, w, results, backend);
  });
}

void Rows::run_on(Backend& backend, const RowProgram& program, const double* inputs, double* results) {
  move_to(backend, holder_, resident_, "data of a fused sum, sent once", data_.rows,
          [&](Traffic& traffic) { return backend.load(data_, traffic); });
  const bool fits = resident_->can_run(program);
  if (Traffic none; !fits && !on_cpu_) {
    ++state().misfits;
    on_cpu_ = cpu_backend().load(data_, none);
  }
  timed("fused sum", program.order, fits ? backend : cpu_backend(), data_.rows,
        [&] { return (fits ? resident_ : on_cpu_)->run(program, inputs, results); });
}

void Rows::run(const RowProgram& program, const double* inputs, double* results) {
  placement_.run([&](Backend& backend, double* to) { run_on(backend, program, inputs, to); },
                 {results, program.result_count}, program.order <= 1 ? 1 + data_.column_count * data_.rows : 0);
}

void Arrays::run_on(Backend& backend, const Work& work, double* results) {
  move_to(backend, holder_, resident_, "data of row operations, sent once", rows_,
          [&](Traffic& traffic) { return hold(backend, program_, traffic); });
  timed(name_, work.order, resident_ ? backend : cpu_backend(), rows_, [&] {
    if (resident_) return work.on_device(*resident_, results);
    work.on_cpu(results);
    return Traffic{};
  });
}

void Arrays::run(const Work& work, std::span<double> results) {
  placement_.run([&](Backend& backend, double* to) { run_on(backend, work, to); }, results,
                 work.order == 0 ? 1 + program_.constant_count() : 0);
}

void Arrays::run_as_chosen(const Work& work, bool varies, double* results) {
  with_fallback(varies ? backend() : full_backend(), [&](Backend& backend) { run_on(backend, work, results); });
}

void Placement::run(const Work& work, std::span<double> results, std::size_t data_size) {
  const profile::Stopwatch watch;
  with_fallback(
      prefers_candidate_ && state().candidate != nullptr && !state().is_on_cpu ? *state().candidate : backend(),
      [&](Backend& backend) { work(backend, results.data()); });
  if (state().choice.find_candidate == nullptr || has_tried_candidate_) return;
  state().seconds_in_resident_work += watch.seconds();
  if (data_size > 0) consider_moving(work, results, data_size, watch.seconds());
}

/// A trial waits until the CPU has spent several times what it will cost, so a vain one slows the run by little.
void Placement::consider_moving(const Work& work, std::span<const double> results, std::size_t data_size,
                                double seconds) {
  constexpr double patience = 4;            // How many times its cost the CPU must have spent.
  constexpr double shortest_launch = 1e-4;  // Seconds. No device can gain on work that takes less.
  constexpr double least_start_up = 0.2;    // Seconds that even a warm driver takes to start.
  constexpr double bytes_a_second = 4e9;    // To a device, over a slow PCIe bus.
  State& now = state();
  fastest_on_cpu_ = std::min(fastest_on_cpu_, seconds);
  const double sending = static_cast<double>(data_size * sizeof(double)) / bytes_a_second;
  if (fastest_on_cpu_ < shortest_launch || now.seconds_in_resident_work < patience * (start_up_seconds() + sending))
    return;
  if (!std::ranges::all_of(results, [](double x) { return std::isfinite(x); })) return;

  has_tried_candidate_ = true;
  now.seconds_in_resident_work -= patience * (start_up_seconds() + sending);
  const profile::Stopwatch start_up;
  if (now.candidate == nullptr) now.candidate = now.choice.find_candidate();
  if (now.candidate == nullptr) {
    now.choice.find_candidate = nullptr;
    return;
  }
  try {
    std::vector<double> theirs(results.begin(), results.end());
    work(*now.candidate, theirs.data());
    // A first build is slow only once, so one slow start must not put off every later trial.
    const double measured = std::max(start_up.seconds() - sending, least_start_up);
    cache::store(start_up_key, fmt::format("{}", std::min(measured, 2 * start_up_seconds() + 0.1)));
    const profile::Stopwatch watch;
    work(*now.candidate, theirs.data());
    prefers_candidate_ = watch.seconds() < fastest_on_cpu_;
    if (!agrees_with_cpu(theirs, results))
      throw DeviceFault(fmt::format("{} and the CPU disagree on a fused sum", now.candidate->key()));
  } catch (const DeviceFault& fault) {
    give_up_device(fault.what());
  }
}

SinglePrecision::SinglePrecision() { state().is_single = true; }

SinglePrecision::~SinglePrecision() { state().is_single = false; }

bool SinglePrecision::is_available() { return state().choice.single != nullptr; }

OnCpu::OnCpu() : was_on_cpu_(std::exchange(state().is_on_cpu, true)) {}

OnCpu::~OnCpu() { state().is_on_cpu = was_on_cpu_; }

Audit::Audit(KernelTally& tally) {
  state().audit = &tally;
  state().audited_calls.clear();
}

Audit::~Audit() { state().audit = nullptr; }

}  // namespace admb::dispatch
