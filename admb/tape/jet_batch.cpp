#include "admb/tape/jet_batch.hpp"

#include <algorithm>
#include <vector>

#include "admb/device/dispatch.hpp"
#include "admb/simd/threads.hpp"
#include "admb/tape/linearisation.hpp"

namespace admb {
namespace {

constexpr std::size_t rows_at_a_time = 16 * tile_rows;  // Of third partials, which are not kept.

struct JetBatch final : LargeOperation {
  [[nodiscard]] int first_variable() const { return first_variable_of(*kernel, arguments[0].constant); }
  [[nodiscard]] JetLayout layout(int order) const { return {order, kernel->arity - first_variable()}; }

  /// Fills `to` with the coefficients from number `from` on, for `count` rows from `first`.
  void evaluate(const Tape& tape, int order, int from, std::size_t first, std::size_t count, double* to) const {
    constexpr Index least_for_device = 16;  // Fewer rows take longer to send than to compute.
    Batch batch{kernel, order, first_variable(), count};
    for (int i = 0; i < kernel->arity; ++i)
      batch.arguments[i] = {tape.at(arguments[i]) + (arguments[i].shared ? 0 : first), arguments[i].shared};
    for (int m = from; m < layout(order).size(); ++m) batch.outputs[m].values = to + (m - from) * count;
    (rows < least_for_device ? dispatch::evaluate_on_cpu : dispatch::evaluate)(batch);
  }

  void recompute(const Tape& tape) const override { evaluate(tape, 2, 0, 0, rows, tape.values() + result); }

  /// Which coefficient is the slope, in one more variable, of the derivative `along` these.
  [[nodiscard]] int position_of_slope(std::initializer_list<int> along, int variable) const {
    std::array<int, 3> more{variable, variable, variable};
    std::ranges::copy(along, more.begin());
    for (std::size_t k = along.size(); k > 0 && more[k - 1] > more[k]; --k) std::swap(more[k - 1], more[k]);
    return layout(3).position(more.data(), along.size() + 1);
  }

  /// Passes on the adjoints of the derivative `along` these variables, for `count` rows from `first`. The derivatives
  /// of one order more lie in `higher`, `stride` apart and from coefficient number `from` on.
  void pass(std::initializer_list<int> along, const double* higher, int from, std::size_t stride, std::size_t first,
            std::size_t count, double* adjoints) const {
    const JetLayout jet = layout(3);
    const double* weights =
        adjoints + result + std::size_t{rows} * jet.position(std::data(along), along.size()) + first;
    for (int v = 0; v < jet.variables; ++v) {
      const Range argument = arguments[v + first_variable()];
      if (argument.constant) continue;
      const double* slopes = higher + stride * (position_of_slope(along, v) - from);
      double* to = adjoints + argument.start + (argument.shared ? 0 : first);
      for (std::size_t row = 0; row < count; ++row) {
        if (weights[row] != 0) to[argument.shared ? 0 : row] += weights[row] * slopes[row];
      }
    }
  }

  void reverse(const Tape& tape, double* adjoints) const override {
    const double* known = tape.values() + result;
    const int variables = layout(1).variables;
    pass({}, known, 0, rows, 0, rows, adjoints);
    for (int i = 0; i < variables; ++i) pass({i}, known, 0, rows, 0, rows, adjoints);

    const auto weights_of = [&](int order) { return adjoints + result + std::size_t{rows} * layout(order).size(); };
    if (std::all_of(weights_of(1), weights_of(2), [](double weight) { return weight == 0; })) return;
    std::vector<double> thirds;
    for (std::size_t first = 0; first < rows; first += rows_at_a_time) {
      const std::size_t count = std::min<std::size_t>(rows_at_a_time, rows - first);
      thirds.resize(count * (layout(3).size() - layout(2).size()));
      evaluate(tape, 3, layout(2).size(), first, count, thirds.data());
      for (int j = 0; j < variables; ++j) {
        for (int i = 0; i <= j; ++i) pass({i, j}, thirds.data(), layout(2).size(), count, first, count, adjoints);
      }
    }
  }

  /// The curvature of a second partial would need a fourth, which no kernel has.
  bool linearise(const Tape& tape, Linearisation& graph) const override {
    if (graph.wants_curvature()) return false;
    const JetLayout jet = layout(3);
    std::vector<double> coefficients;
    for (std::size_t first = 0; first < rows; first += rows_at_a_time) {
      const std::size_t count = std::min<std::size_t>(rows_at_a_time, rows - first);
      coefficients.resize(count * jet.size());
      evaluate(tape, 3, 0, first, count, coefficients.data());
      const auto define = [&](std::initializer_list<int> along) {
        const std::size_t slots = result + std::size_t{rows} * jet.position(std::data(along), along.size());
        for (std::size_t row = 0; row < count; ++row) {
          for (int v = 0; v < jet.variables; ++v) {
            graph.add_slope(graph.term(arguments[v + first_variable()], first + row),
                            coefficients[count * position_of_slope(along, v) + row]);
          }
          graph.define(slots + first + row);
        }
      };
      define({});
      for (int j = 0; j < jet.variables; ++j) {
        define({j});
        for (int i = 0; i <= j; ++i) define({i, j});
      }
    }
    return true;
  }

  const Kernel* kernel = nullptr;
  std::array<Range, most_kernel_arguments> arguments{};
  Index rows = 0, result = 0;
};

}  // namespace

Index append_jets(Tape& tape, const Kernel& kernel, std::span<const Range> arguments, Index rows) {
  JetBatch jets;
  jets.kernel = &kernel;
  std::ranges::copy(arguments, jets.arguments.begin());
  jets.rows = rows;
  const std::size_t count = std::size_t{rows} * jets.layout(2).size();
  jets.result = tape.take_slots(count);
  tape.count_kernel_rows(rows);
  tape.append_large(jets, jets.result, static_cast<Index>(count));
  return jets.result;
}

std::optional<Outline> jets_in(const LargeOperation& operation) {
  const auto* jets = dynamic_cast<const JetBatch*>(&operation);
  if (jets == nullptr) return std::nullopt;
  const Index rows = jets->rows;
  return Outline{Outline::Kind::other, jets->kernel->arity, jets->arguments, {rows, rows, rows}, {rows}, jets->kernel};
}

}  // namespace admb
