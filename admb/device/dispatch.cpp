#include "admb/device/dispatch.hpp"

#include <fmt/format.h>

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "admb/base/error.hpp"

namespace admb::dispatch {
namespace {

struct Usage {
  std::size_t calls = 0, rows = 0, bytes = 0;
  double seconds = 0;
};

struct State {
  Backend* backend = &cpu_backend();
  int faults = 0;
  KernelTally* audit = nullptr;
  std::map<const Kernel*, unsigned> audited_calls;
  std::set<const Kernel*> reported;
  std::optional<std::map<std::tuple<std::string, int, std::string>, Usage>> usage;  // By kernel, order and device.
};

State& state() {
  thread_local State instance;
  return instance;
}

template <class Work>
void timed(const char* name, int order, const Backend& backend, std::size_t rows, const Work& work) {
  if (!state().usage) return static_cast<void>(work());
  const auto start = std::chrono::steady_clock::now();
  const std::size_t bytes = work();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  Usage& usage = (*state().usage)[{name, order, backend.key()}];
  usage = {usage.calls + 1, usage.rows + rows, usage.bytes + bytes, usage.seconds + taken.count()};
}

template <class Work>
void with_fallback(const Work& work) {
  try {
    work(*state().backend);
  } catch (const DeviceFault& fault) {
    warn(fmt::format("{}\nThe work goes on on the CPU, without {}.", fault.what(), state().backend->description()));
    state().backend = &cpu_backend();
    ++state().faults;
    work(cpu_backend());
  }
}

/// Checks calls 1, 2, 4, 8 and so on of each kernel, so that a model with many small batches stays cheap to check.
void audit(const Batch& batch, Backend& backend) {
  const unsigned call = ++state().audited_calls[batch.kernel];
  if ((call & (call - 1)) != 0) return;
  const KernelTally before = *state().audit;
  const std::optional<std::string> problem = check_sample(batch, backend, *state().audit);
  if (!problem) return;
  KernelTally same_sample = before;
  if (&backend != &cpu_backend() && !check_sample(batch, cpu_backend(), same_sample)) throw DeviceFault(*problem);
  ++state().audit->mismatches;
  if (state().reported.insert(batch.kernel).second) warn(*problem + "\nThe kernel's own source is at fault.");
}

}  // namespace

void use(Backend& backend) { state().backend = &backend; }

Backend& backend() { return *state().backend; }

int faults() { return state().faults; }

void evaluate(const Batch& batch) {
  with_fallback([&](Backend& backend) {
    timed(batch.kernel->name, batch.order, backend, batch.rows, [&] { return backend.evaluate(batch); });
    if (state().audit != nullptr) audit(batch, backend);
  });
}

void evaluate_one(const Kernel& kernel, int order, const double* arguments, double* coefficients) {
  timed(kernel.name, order, cpu_backend(), 1, [&] { return kernel.evaluate_one(order, arguments, coefficients), 0; });
  if (state().audit == nullptr) return;
  Batch batch{.kernel = &kernel, .order = order, .rows = 1};
  for (int i = 0; i < kernel.arity; ++i) batch.arguments.at(i).values = arguments + i;
  audit(batch, cpu_backend());
}

void multiply(const DenseProduct& product) {
  with_fallback([&](Backend& backend) {
    timed("matrix product", 0, backend, product.rows, [&] { return backend.multiply(product); });
  });
}

Audit::Audit(KernelTally& tally) {
  state().audit = &tally;
  state().audited_calls.clear();
}

Audit::~Audit() { state().audit = nullptr; }

void start_profile() { state().usage.emplace(); }

std::string profile() {
  if (!state().usage || state().usage->empty()) return "This model ran no kernel.\n";
  std::string table = fmt::format("{:28} {:>5} {:9} {:>9} {:>12} {:>10} {:>13}\n", "kernel", "order", "device", "calls",
                                  "rows", "ms", "bytes moved");
  for (const auto& [key, usage] : *state().usage) {
    const auto& [name, order, device] = key;
    table += fmt::format("{:28} {:5} {:9} {:9} {:12} {:10.3f} {:13}\n", name, order, device, usage.calls, usage.rows,
                         1e3 * usage.seconds, usage.bytes);
  }
  return table;
}

}  // namespace admb::dispatch
