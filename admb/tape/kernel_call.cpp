// A kernel on the tape. Its back end returns the first partials with the values, so the reverse sweep only scales them.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "admb/device/dispatch.hpp"
#include "admb/simd/threads.hpp"
#include "admb/tape/domain_fault.hpp"
#include "admb/tape/jet_batch.hpp"
#include "admb/tape/linearisation.hpp"
#include "admb/tape/tape.hpp"
#include "admb/tape/values_only.hpp"

namespace admb {
namespace {

struct RecordedKernel final : LargeOperation {
  const Kernel* kernel = nullptr;
  std::array<Range, most_kernel_arguments> arguments{};
  /// By row; for a shared argument of a sum, one total.
  std::array<double*, most_kernel_arguments> partials{};
  Index rows = 0;
  Index result = 0;
  bool summed = false;
  bool on_cpu = false;  ///< It is too small to send to a device.

  [[nodiscard]] bool varies() const {
    return std::ranges::any_of(arguments, [](Range range) { return !range.constant; });
  }

  [[nodiscard]] Batch batch(const Tape& tape, int order, std::size_t first, std::size_t count) const {
    Batch batch{kernel, order, first_variable_of(*kernel, arguments[0].constant), count};
    for (int i = 0; i < kernel->arity; ++i) {
      batch.arguments[i] = {tape.at(arguments[i]) + (arguments[i].shared ? 0 : first), arguments[i].shared};
    }
    return batch;
  }

  void run(const Batch& batch) const { (on_cpu ? dispatch::evaluate_on_cpu : dispatch::evaluate)(batch); }

  void make_room_for_partials(Tape& tape) {
    for (int i = 0; i < kernel->arity; ++i) {
      if (!arguments[i].constant) partials[i] = tape.scratch(summed && arguments[i].shared ? 1 : rows);
    }
  }

  /// The whole batch, with the first partials if anything varies.
  [[nodiscard]] Batch batch_into(const Tape& tape, double* values) const {
    Batch whole = batch(tape, varies() && !ValuesOnly::is_on() ? 1 : 0, 0, rows);
    whole.outputs[0] = {values, summed};
    for (int i = 0; whole.order > 0 && i < kernel->arity; ++i) {
      if (!arguments[i].constant)
        whole.outputs[JetLayout::first(i - whole.first_variable)] = {partials[i], summed && arguments[i].shared};
    }
    return whole;
  }

  void recompute(const Tape& tape) const override { run(batch_into(tape, tape.values() + result)); }

  [[nodiscard]] Outline outline() const override {
    const auto size = [&](int i) { return arguments[i].shared ? std::size_t{1} : rows; };
    return {summed ? Outline::Kind::kernel_sum : Outline::Kind::kernel_rows,
            kernel->arity,
            arguments,
            {size(0), size(1), size(2)},
            {rows},
            kernel};
  }

  void reverse(const Tape& /*tape*/, double* adjoints) const override {
    const double* weights = adjoints + result;
    if (summed && *weights == 0) return;
    for (int i = 0; i < kernel->arity; ++i) {
      if (arguments[i].constant) continue;
      double* to = adjoints + arguments[i].start;
      const double* slopes = partials[i];
      if (summed && arguments[i].shared) {
        *to += *weights * *slopes;
        continue;
      }
      const double total = sum_over_tiles(rows, [&, shared = arguments[i].shared](std::size_t first, std::size_t last) {
        double part = 0;
        for (std::size_t row = first; row < last; ++row) {
          const double weight = weights[summed ? 0 : row];
          if (weight != 0) (shared ? part : to[row]) += weight * slopes[row];
        }
        return part;
      });
      if (arguments[i].shared) *to += total;
    }
  }

  bool linearise(const Tape& tape, Linearisation& graph) const override {
    if (graph.wants_curvature()) add_curvature(tape, graph);
    for (Index row = 0; row < rows; ++row) {
      for (int i = 0; i < kernel->arity; ++i) {
        if (arguments[i].constant || (summed && arguments[i].shared && row > 0)) continue;
        graph.add_slope(graph.term(arguments[i], row), partials[i][row]);
      }
      if (!summed || row + 1 == rows) graph.define(summed ? result : result + row);
    }
    return true;
  }

  void add_curvature(const Tape& tape, Linearisation& graph) const {
    constexpr std::size_t rows_at_a_time = 16 * tile_rows;
    std::vector<double> seconds;
    for (std::size_t first = 0; first < rows; first += rows_at_a_time) {
      Batch second = batch(tape, 2, first, std::min<std::size_t>(rows_at_a_time, rows - first));
      const JetLayout layout = second.layout();
      seconds.resize(second.rows * (layout.size() - layout.second(0, 0)));
      for (int m = layout.second(0, 0); m < layout.size(); ++m) {
        second.outputs[m].values = &seconds[(m - layout.second(0, 0)) * second.rows];
      }
      run(second);
      for (int j = second.first_variable; j < kernel->arity; ++j) {
        for (int i = second.first_variable; i <= j; ++i) {
          if (arguments[i].constant || arguments[j].constant) continue;
          const double* values =
              second.outputs[layout.second(i - second.first_variable, j - second.first_variable)].values;
          for (Index row = first; row < first + second.rows; ++row) {
            const double weight = tape.adjoints()[summed ? result : result + row] * (i == j ? 0.5 : 1);
            if (weight != 0)
              graph.add_curvature(graph.term(arguments[i], row), graph.term(arguments[j], row),
                                  weight * values[row - first]);
          }
        }
      }
    }
  }
};

/// A call on single values, which the host computes at once. A constant argument has a slot, as in a scalar entry.
struct KernelAtPoint final : LargeOperation {
  void reverse(const Tape& /*tape*/, double* adjoints) const override {
    const double weight = adjoints[result];
    for (int i = 0; weight != 0 && i < kernel->arity; ++i) adjoints[slots[i]] += weight * partials[i];
  }

  bool linearise(const Tape& tape, Linearisation& graph) const override {
    const auto term = [&](int i) { return graph.term({slots[i], false}, 0); };
    if (const double weight = graph.wants_curvature() ? tape.adjoints()[result] : 0; weight != 0) {
      const std::array point{tape.values()[slots[0]], tape.values()[slots[1]], tape.values()[slots[2]]};
      std::array<double, most_coefficients> jet;
      dispatch::evaluate_one(*kernel, *kernel, 2, point.data(), jet.data());
      for (int j = 0; j < kernel->arity; ++j) {
        for (int i = 0; i <= j; ++i)
          graph.add_curvature(term(i), term(j),
                              weight * (i == j ? 0.5 : 1) * jet[JetLayout{2, kernel->arity}.second(i, j)]);
      }
    }
    for (int i = 0; i < kernel->arity; ++i) graph.add_slope(term(i), partials[i]);
    graph.define(result);
    return true;
  }

  [[nodiscard]] Outline outline() const override {
    const auto range = [&](int i) { return Range{slots[i], false, true}; };
    return {Outline::Kind::kernel_sum, kernel->arity, {range(0), range(1), range(2)}, {1, 1, 1}, {1}, kernel};
  }

  const Kernel* kernel = nullptr;
  std::array<Index, most_kernel_arguments> slots{};
  Index result = 0;
  std::array<double, most_kernel_arguments> partials{};
};

/// The part of a kernel that is in its count alone, from a table; null unless it has one, and the count is in that.
const double* known_rest(const Kernel& kernel, double count) {
  constexpr int counts = 256;
  const Kernel* rest = kernel.parts.rest;
  if (rest == nullptr || rest->arity != 1 || !(count >= 0 && count < counts) || count != static_cast<int>(count))
    return nullptr;
  constinit thread_local std::array<std::pair<const Kernel*, double>, counts> table{};
  auto& [maker, value] = table[static_cast<int>(count)];
  if (std::exchange(maker, rest) != rest) rest->evaluate_one(0, &count, &value);
  return &value;
}

[[noreturn]] void refuse_variable(const Kernel& kernel, const char* function, int argument) {
  throw Error(fmt::format("{}: {} is declared real, so it must be data, but it depends on a parameter; declare it jet",
                          function, kernel.parameters[argument].name));
}

void explain_failure(const KernelCall& call, const Batch& batch) {
  for (std::size_t row = 0; row < batch.rows; ++row) {
    std::array<double, most_kernel_arguments> point{};
    for (int i = 0; i < call.kernel.arity; ++i)
      point[i] = batch.arguments[i].values[batch.arguments[i].shared ? 0 : row];
    std::array<double, most_coefficients> value{};
    call.kernel.evaluate_one(0, point.data(), value.data());
    if (!std::isnan(value[0])) continue;
    const std::string problem =
        domain_violation(call.kernel, point.data())
            .value_or(fmt::format("there is no value at ({})",
                                  fmt::join(point.begin(), point.begin() + call.kernel.arity, ", ")));
    const bool has_rows = !std::ranges::all_of(call.arguments, &Operand::is_scalar);
    return report_domain_fault(fmt::format(
        "{}: {}{}", call.function,
        has_rows ? fmt::format("at observation {}, ", call.first_row + static_cast<long>(row)) : "", problem));
  }
}

/// Evaluates and records the call, and passes its results to use(values, slot); the slot is 0 if they are constants.
template <class Use>
void evaluate(const KernelCall& call, bool summed, const Use& use) {
  const std::size_t data_before = tape.data_size();
  RecordedKernel recorded;
  recorded.kernel = &call.kernel;
  recorded.rows = call.rows;
  recorded.summed = summed;
  for (int i = 0; i < call.kernel.arity; ++i) {
    recorded.arguments[i] = tape.capture(call.arguments[i], call.rows);
    if (call.kernel.parameters[i].is_data && !recorded.arguments[i].constant)
      refuse_variable(call.kernel, call.function, i);
  }

  const bool varies = recorded.varies();
  const std::size_t count = summed ? 1 : call.rows;
  if (varies) recorded.result = tape.take_slots(count);
  double* values = varies ? tape.values() + recorded.result : tape.spare_data(count);
  recorded.make_room_for_partials(tape);
  const Batch batch = recorded.batch_into(tape, values);
  recorded.run(batch);
  tape.count_kernel_rows(call.rows);
  if (std::any_of(values, values + count, [](double value) { return std::isnan(value); })) explain_failure(call, batch);
  if (varies) tape.append_large(recorded, recorded.result, static_cast<Index>(count));
  use(values, recorded.result);
  if (!varies) tape.drop_data(data_before);
}

}  // namespace

Index append_kernel(Tape& tape, const Kernel& kernel, std::span<const Range> arguments, Index rows) {
  RecordedKernel recorded;
  recorded.kernel = &kernel;
  std::ranges::copy(arguments, recorded.arguments.begin());
  recorded.rows = rows;
  recorded.on_cpu = rows < tile_rows;
  recorded.result = tape.take_slots(rows);
  recorded.make_room_for_partials(tape);
  tape.count_kernel_rows(rows);
  tape.append_large(recorded, recorded.result, rows);
  return recorded.result;
}

Cell kernel_at(const Kernel& kernel, const char* function, const Cell* arguments) {
  std::array<double, most_kernel_arguments> point{};
  bool varies = false;
  for (int i = 0; i < kernel.arity; ++i) {
    point[i] = arguments[i].value;
    varies = varies || tape.is_live(arguments[i]);
    if (kernel.parameters[i].is_data && tape.is_live(arguments[i])) refuse_variable(kernel, function, i);
  }
  std::array<double, most_coefficients> jet;
  const double* rest = tape.is_live(arguments[0]) ? nullptr : known_rest(kernel, point[0]);
  dispatch::evaluate_one(kernel, rest != nullptr ? *kernel.parts.main : kernel, varies ? 1 : 0, point.data(),
                         jet.data());
  if (rest != nullptr) jet[0] += *rest;
  if (std::isnan(jet[0])) [[unlikely]]
    explain_failure({kernel, function, {}}, {&kernel, 0, 0, 1, {{{point.data()}, {&point[1]}, {&point[2]}}}});
  tape.count_kernel_rows(1);
  if (!varies) return {jet[0], 0};

  KernelAtPoint& call = tape.make<KernelAtPoint>();
  call.kernel = &kernel;
  for (int i = 0; i < kernel.arity; ++i) {
    const bool is_live = tape.is_live(arguments[i]);
    call.slots[i] = is_live ? tape.slot_of(arguments[i]) : tape.take_slots(1);
    if (!is_live) tape.values()[call.slots[i]] = point[i];
    call.partials[i] = is_live ? jet[JetLayout::first(i)] : 0;
  }
  call.result = tape.take_slots(1);
  tape.values()[call.result] = jet[0];
  tape.append_made(call, call.result, 1);
  return tape.cell(call.result);
}

Cell kernel_sum(const KernelCall& call) {
  Cell total{};
  if (call.rows > 0)
    evaluate(call, true, [&](const double* value, Index slot) {
      total = slot == 0 ? Cell{*value, 0} : tape.cell(slot);
    });
  return total;
}

void kernel_rows(const KernelCall& call, Cell* result) {
  if (call.rows <= 0) return;
  evaluate(call, false, [&](const double* values, Index slot) {
    if (slot == 0) return hand_out_constants(values, call.rows, result);
    tape.hand_out(slot, call.rows, result);
  });
}

void kernel_rows(const KernelCall& call, double* result) {
  if (call.rows > 0)
    evaluate(call, false, [&](const double* values, Index /*slot*/) { std::copy_n(values, call.rows, result); });
}

}  // namespace admb
