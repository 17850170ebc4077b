#include "admb/graph/fused_sum.hpp"

#include "admb/simd/threads.hpp"
#include "admb/tape/linearisation.hpp"
#include "admb/tape/values_only.hpp"

namespace admb {
namespace {

using Output = RowProgram::Output;
using Role = RowVariable::Kind;

struct FusedOperation final : LargeOperation {
  FusedOperation(FusedSum& sum, Index first_input, Index result, double* results)
      : sum(sum), first_input(first_input), result(result), results(results) {}

  void recompute(const Tape& tape) const override {
    sum.compute(tape.values() + first_input, results);
    tape.values()[result] = results[0];
  }

  void reverse(const Tape& /*tape*/, double* adjoints) const override {
    if (adjoints[result] == 0) return;
    for (Index i = 0; i < sum.data.input_count; ++i) adjoints[first_input + i] += adjoints[result] * results[1 + i];
  }

  bool linearise(const Tape& tape, Linearisation& graph) const override {
    const Range inputs{first_input, false};
    if (graph.wants_curvature() && tape.adjoints()[result] != 0)
      sum.add_curvature(tape.values() + first_input, inputs, tape.adjoints()[result], graph);
    for (Index i = 0; i < sum.data.input_count; ++i) graph.add_slope(graph.term(inputs, i), results[1 + i]);
    graph.define(result);
    return true;
  }

  FusedSum& sum;
  Index first_input, result;
  double* results;
};

/// The differential of a variable in one row.
Term term_in_row(const RowData& data, const RowVariable& variable, std::size_t row, Range inputs,
                 Linearisation& graph) {
  if (variable.kind == Role::shared) return graph.term(inputs, variable.first_input);
  if (variable.kind == Role::gathered)
    return graph.term(inputs, variable.first_input + data.indices[variable.source][row]);
  for (Index j = 0; j < variable.inputs; ++j)
    graph.add_slope(graph.term(inputs, variable.first_input + j), data.column(variable.source + j)[row]);
  return graph.finish();
}

void fill(RowData& data, std::size_t rows, const std::vector<FusedSum::Source>& sources) {
  constexpr std::size_t in_cache = 64;  // Rows of a matrix that lies row after row.
  data.allocate(rows, sources.size(), 0);
  for_each_tile(data.stride, [&](std::size_t first, std::size_t last) {
    for (; first < last; first += in_cache) {
      for (std::size_t j = 0; j < sources.size(); ++j) {
        const auto [from, step] = sources[j];
        double* to = data.column(j);
        for (std::size_t i = first; i < std::min(last, first + in_cache); ++i)
          to[i] = from[std::min(i, rows - 1) * step];
      }
    }
  });
}

}  // namespace

void FusedSum::finish(const Symbol& term) {
  slopes_ = formula.gradient(term, data.variables.size());
  std::vector<Output> outputs{{Output::Kind::total, formula.step_of(term)}};
  value_ = formula.program(outputs);
  value_.result_count = 1;
  for (Index v = 0; v < slopes_.size(); ++v) {
    const RowVariable& variable = data.variables[v];
    if (slopes_[v].is(0)) continue;
    outputs.push_back({variable.kind == Role::shared ? Output::Kind::total : Output::Kind::slopes,
                       formula.step_of(slopes_[v]), v, RowProgram::none, 1 + variable.first_input});
  }
  gradient_ = formula.program(std::move(outputs));
  gradient_.result_count = 1 + data.input_count;
  gradient_.order = 1;
}

void FusedSum::prepare_hessian() {
  std::vector<Output> outputs;
  std::size_t results = 0;
  for (Index u = 0; u < slopes_.size(); ++u) {
    const std::vector<Symbol> seconds = formula.gradient(slopes_[u], slopes_.size());
    for (Index v = 0; v <= u; ++v) {
      if (seconds[v].is(0)) continue;
      const auto [low, high] = data.variables[u].kind < data.variables[v].kind ? std::pair{u, v} : std::pair{v, u};
      const Role lower = data.variables[low].kind;
      const Role higher = data.variables[high].kind;
      // Two gathers, or a gather and a product, make a sparse block, which the tape's linear graph holds best.
      const Output::Kind kind = higher == Role::shared   ? Output::Kind::total
                                : lower == Role::shared  ? Output::Kind::slopes
                                : higher == Role::linear ? Output::Kind::cross
                                                         : Output::Kind::by_row;
      outputs.push_back({kind, formula.step_of(seconds[v]), high, low, results});
      results += outputs.back().size(data);
    }
  }
  hessian_ = formula.program(std::move(outputs));
  hessian_->result_count = results;
  hessian_->order = 2;
}

Index FusedSum::append_to(Tape& tape, Index first_input) {
  if (unfilled_) fill(data, unfilled_->first, unfilled_->second);
  unfilled_.reset();
  double* results = tape.scratch(gradient_.result_count);
  std::fill_n(results, gradient_.result_count, 0.0);
  const Index result = tape.take_slots(1);
  tape.append_large(FusedOperation(*this, first_input, result, results), result, 1);
  return result;
}

void FusedSum::compute(const double* inputs, double* results) {
  rows_.run(ValuesOnly::is_on() ? value_ : gradient_, inputs, results);
}

void FusedSum::add_curvature(const double* inputs, Range on_tape, double weight, Linearisation& graph) {
  if (!hessian_) prepare_hessian();
  if (hessian_->outputs.empty()) return;
  std::vector<double> results(hessian_->result_count);
  rows_.run(*hessian_, inputs, results.data());
  for (const Output& output : hessian_->outputs) {
    const RowVariable& left = data.variables[output.left];
    const RowVariable& right = data.variables[output.right];
    const double* values = &results[output.first_result];
    const bool is_square = output.left == output.right;
    for (std::size_t row = 0; output.kind == Output::Kind::by_row && row < data.rows; ++row) {
      graph.add_curvature(term_in_row(data, left, row, on_tape, graph), term_in_row(data, right, row, on_tape, graph),
                          (is_square ? 0.5 : 1) * weight * values[row]);
    }
    for (Index i = 0; output.kind != Output::Kind::by_row && i < left.inputs; ++i) {
      for (Index j = 0; j < (is_square ? i + 1 : right.inputs); ++j) {
        graph.add_curvature(graph.term(on_tape, left.first_input + i), graph.term(on_tape, right.first_input + j),
                            (is_square && i == j ? 0.5 : 1) * weight * values[std::size_t{i} * right.inputs + j]);
      }
    }
  }
}

double FusedSum::gradient_time() const {
  constexpr double time_a_step = 0.4;    // Arithmetic on a strip that is in the cache, four rows at a time.
  constexpr double time_a_call = 12;     // A density with its first partials.
  constexpr double time_a_column = 0.7;  // Reading a number from memory.
  constexpr double time_a_gather = 2;    // Reading an input by its index, and adding to its slope.
  const double time_a_row = time_a_step * static_cast<double>(gradient_.steps.size()) +
                            time_a_call * static_cast<double>(gradient_.calls.size()) +
                            time_a_column * static_cast<double>(data.column_count) +
                            time_a_gather * static_cast<double>(data.indices.size());
  return time_a_row * static_cast<double>(data.rows);
}

double FusedSum::hessian_time() const {
  constexpr double gradients = 2;  // The formula's second derivatives cost about so many.
  constexpr double time_a_pair_of_columns = 0.1;
  // With a gather, each row also adds its own terms to the linear graph.
  constexpr double time_a_gather = 20;
  constexpr double time_a_column = 5;
  double columns = 0;
  for (const RowVariable& variable : data.variables) columns += variable.kind == Role::linear ? variable.inputs : 0;
  const double dense = time_a_pair_of_columns * columns * columns;
  const double sparse =
      data.indices.empty() ? 0 : time_a_gather * static_cast<double>(data.indices.size()) + time_a_column * columns;
  return gradients * gradient_time() + (dense + sparse) * static_cast<double>(data.rows);
}

}  // namespace admb
