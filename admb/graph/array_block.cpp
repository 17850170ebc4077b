#include "admb/graph/array_block.hpp"

#include <algorithm>
#include <cstring>

#include "admb/graph/row_formula.hpp"
#include "admb/tape/linearisation.hpp"
#include "admb/tape/row_operations.hpp"
#include "admb/tape/values_only.hpp"

namespace admb {
namespace {

using Step = ArrayProgram::Step;

/// A step with these operands, and no work yet. Those that it lacks stand for the first constant.
Step step_on(std::span<const Range> operands, Index result) {
  Step step{.result = result};
  step.operands.fill({0, true, true});
  for (std::size_t i = 0; i < operands.size(); ++i)
    step.operands.at(i) = {operands[i].start, operands[i].constant, operands[i].shared};
  return step;
}

/// formula_of(variables) gives one element.
template <class Formula>
Step elements_step(const Entry& entry, std::span<const Range> operands, const Formula& formula_of) {
  RowFormula formula;
  std::vector<Symbol> variables(operands.size());
  for (std::uint32_t i = 0; i < operands.size(); ++i) variables[i] = formula.variable(i);
  const auto program_of = [&](const Symbol& symbol) {
    return formula.program({{RowProgram::Output::Kind::by_row, formula.step_of(symbol)}});
  };
  const Symbol value = formula_of(variables);
  ArrayProgram::Elements work{entry.count, is_reduction(entry.op), program_of(value)};
  const std::vector<Symbol> slopes = formula.gradient(value, operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i)
    work.slopes.push_back(operands[i].constant ? RowProgram{} : program_of(slopes[i]));
  Step step = step_on(operands, entry.result);
  step.work = std::move(work);
  return step;
}

Step large_step(const Entry& entry, const LargeOperation& operation) {
  const Outline outline = operation.outline();
  const std::span operands(outline.operands.data(), outline.arity);
  if (outline.kernel != nullptr) {
    return elements_step(entry, operands,
                         [&](const std::vector<Symbol>& x) { return x[0].formula->call(*outline.kernel, x); });
  }
  Step step = step_on(operands, entry.result);
  if (outline.kind == Outline::Kind::product) {
    step.work = ArrayProgram::Product{outline.shape[0], outline.shape[1], outline.shape[2]};
  } else {
    step.work = dynamic_cast<const RecordedRows&>(operation).operation();
  }
  return step;
}

Step step_of(const Entry& entry, const Tape& tape) {
  if (entry.op == Op::large) return large_step(entry, tape.large(entry));
  if (entry.op == Op::gather) {
    return {
        RowOperation{"gather", RowOperation::Kind::select_rows, entry.result, 1, {tape.sources(entry), entry.count}},
        {{{0, false}}},
        entry.result};
  }
  const std::array operands{left_of(entry), right_of(entry)};
  const std::size_t arity = arity_of(entry.op);
  return elements_step(entry, {operands.data(), arity}, [&](const std::vector<Symbol>& x) {
    return entry.op == Op::sum ? x[0] : apply(entry.op == Op::dot ? Op::multiply : entry.op, x.front(), x.back());
  });
}

}  // namespace

struct ArrayBlock::Operation final : LargeOperation {
  Operation(ArrayBlock& block, Index first_input, Index result)
      : block(block), first_input(first_input), result(result) {}

  void recompute(const Tape& tape) const override {
    block.compute(tape.values() + first_input, tape.values() + result);
  }

  void reverse(const Tape& tape, double* adjoints) const override {
    block.reverse(tape.values() + first_input, adjoints + result, adjoints + first_input);
  }

  bool linearise(const Tape& tape, Linearisation& graph) const override {
    const dispatch::OnCpu on_cpu;
    block.compute_here(tape.values() + first_input);
    if (graph.wants_curvature()) block.reverse_here(tape.values() + first_input, tape.adjoints() + result);
    const auto outputs = static_cast<Index>(block.output_count_);
    graph.define(result, graph.through(block.tape_, graph.terms({first_input, false}, 1, block.input_count_),
                                       {block.first_output_, false}, outputs));
    return true;
  }

  ArrayBlock& block;
  Index first_input, result;
};

ArrayBlock::ArrayBlock(std::size_t inputs, std::span<const double> fixed_values)
    : input_count_(inputs), fixed_count_(fixed_values.size()), slopes_(inputs) {
  tape_.rewind();
  const Index first = tape_.take_slots(inputs + fixed_values.size());
  std::ranges::copy(fixed_values, std::fill_n(tape_.values() + first, inputs, 0.0));
  *tape_.at(tape_.take_data(1)) = 0;  // What a unary operation reads as its second operand.
}

void ArrayBlock::finish(std::span<const Index> outputs) {
  output_count_ = outputs.size();
  const bool are_in_place = outputs.back() - outputs.front() + 1 == outputs.size() && std::ranges::is_sorted(outputs);
  first_output_ = are_in_place ? outputs.front() : tape_.append_gather(outputs);
  std::size_t longest = 0;
  for (const Entry& entry : tape_.entries()) {
    program_.steps.push_back(step_of(entry, tape_));
    const auto* rows = std::get_if<RowOperation>(&program_.steps.back().work);
    if (rows != nullptr && entry.op == Op::large) longest = std::max(longest, rows->rows);
  }
  program_.value_count = tape_.slot_count();
  const std::size_t constants = tape_.data_size();

  // A sweep starts from one number, so the tape ends with the weighted sum of the outputs.
  weights_ = tape_.take_data(output_count_);
  std::fill_n(tape_.at(weights_), output_count_, 0.0);
  weighted_sum_ = tape_.take_slots(1);
  tape_.append({Op::dot, form_of(weights_, {first_output_, false}), static_cast<Index>(output_count_), weighted_sum_,
                weights_.start, first_output_});

  program_.constants = {{tape_.at({}), constants}};
  program_.first_input = 1;
  program_.first_values = {tape_.values(), 1 + input_count_ + fixed_count_};
  arrays_.emplace(program_, "block of row operations", longest);
}

Index ArrayBlock::append_to(Tape& tape, Index first_input) {
  const Index result = tape.take_slots(output_count_);
  tape.append_large(Operation(*this, first_input, result), result, static_cast<Index>(output_count_));
  return result;
}

void ArrayBlock::compute_here(const double* inputs) {
  std::copy_n(inputs, input_count_, tape_.values() + 1);
  tape_.recompute();
  is_computed_ = !ValuesOnly::is_on();
}

void ArrayBlock::reverse_here(const double* inputs, const double* weights) {
  // The forward sweep may have run on a device.
  if (!is_computed_ || std::memcmp(inputs, tape_.values() + 1, input_count_ * sizeof(double)) != 0)
    compute_here(inputs);
  std::copy_n(weights, output_count_, tape_.at(weights_));
  tape_.differentiate(tape_.cell(weighted_sum_));
}

void ArrayBlock::compute(const double* inputs, double* outputs) {
  const auto on_device = [&](ResidentArrays& device, double* results) {
    Traffic traffic = device.compute({inputs, input_count_});
    return traffic += device.read(first_output_, {results, output_count_});
  };
  const auto on_cpu = [&](double* results) {
    compute_here(inputs);
    std::copy_n(tape_.values() + first_output_, output_count_, results);
  };
  arrays_->run({0, on_device, on_cpu}, {outputs, output_count_});
}

void ArrayBlock::reverse(const double* inputs, const double* weights, double* adjoints) {
  if (std::all_of(weights, weights + output_count_, [](double weight) { return weight == 0; })) return;
  const auto on_device = [&](ResidentArrays& device, double* results) {
    Traffic traffic = device.holds({inputs, input_count_}) ? Traffic{} : device.compute({inputs, input_count_});
    return traffic += device.reverse(first_output_, {weights, output_count_}, {results, input_count_});
  };
  const auto on_cpu = [&](double* results) {
    reverse_here(inputs, weights);
    std::copy_n(tape_.adjoints() + 1, input_count_, results);
  };
  arrays_->run({1, on_device, on_cpu}, slopes_);
  std::transform(slopes_.begin(), slopes_.end(), adjoints, adjoints, std::plus());
}

double ArrayBlock::gradient_time() const {
  constexpr double time_a_slot = 2;  // In both sweeps.
  constexpr double time_a_constant = 0.5;
  return time_a_slot * static_cast<double>(tape_.slot_count()) +
         time_a_constant * static_cast<double>(tape_.data_size()) + tape_.kernel_time();
}

double ArrayBlock::hessian_time() const {
  constexpr double gradients = 2;     // The sweeps run again on the CPU, and the kernels once more for second partials.
  constexpr double time_a_slot = 25;  // To add it to the linear graph.
  return gradients * gradient_time() + time_a_slot * static_cast<double>(tape_.slot_count());
}

}  // namespace admb
