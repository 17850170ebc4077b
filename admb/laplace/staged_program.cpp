#include "admb/laplace/staged_program.hpp"

#include <algorithm>

#include "admb/hessian/linear_graph.hpp"

namespace admb {
namespace {

constexpr double time_a_sweep = 2000, time_a_slot = 3;

}  // namespace

StagedProgram::StagedProgram(Algebra& algebra, std::span<const std::vector<Scaled>> outputs)
    : parameters_(algebra.parameters()), effects_(algebra.effects()), results_(outputs.size()) {
  Graph& graph = algebra.graph();
  std::vector<std::uint8_t> parts(graph.nodes.size() + 1);
  std::vector<Ref> roots;
  std::vector<Ref> waiting;
  for (const std::vector<Scaled>& stage : outputs) {
    const auto claim = [&, part = static_cast<std::uint8_t>(first_outputs_.size())](Ref ref) {
      if (!algebra.varies(ref) || parts[ref] != 0) return;
      parts[ref] = part;
      waiting.push_back(ref);
    };
    for (const Scaled output : stage) {
      roots.push_back(output.is_number() || output.is_zero() ? graph.add_constant(1) : output.node);
      scales_.push_back(output.scale);
      for (claim(roots.back()); !waiting.empty();) {
        const Ref ref = waiting.back();
        waiting.pop_back();
        std::ranges::for_each(graph.operands(ref), claim);
      }
    }
    first_outputs_.push_back(roots.size());
  }
  graph.root = graph.add({Node::Kind::list, {}, 0, {graph.add_list(roots), checked(roots.size())}});
  stages_ = schedule(graph, parts, outputs.size() + 1, tape_);
  tape_.clear_adjoints();
}

std::span<const Entry> StagedProgram::entries_of(std::size_t first_part, std::size_t end_part) const {
  return tape_.entries().first(stages_.first_entries[end_part]).subspan(stages_.first_entries[first_part]);
}

void StagedProgram::compute_part(std::size_t part) { tape_.recompute(entries_of(part, part + 1)); }

void StagedProgram::take_back(std::size_t first_part, std::size_t end_part) {
  tape_.pass_back(entries_of(first_part, end_part));
  std::fill(tape_.adjoints() + stages_.first_slots[first_part], tape_.adjoints() + stages_.first_slots[end_part], 0.0);
}

void StagedProgram::set_parameters(const Vector& x) {
  std::ranges::copy(x, tape_.values() + 1);
  compute_part(0);
}

void StagedProgram::set_effects(const Vector& u) { std::ranges::copy(u, tape_.values() + 1 + parameters_); }

const Vector& StagedProgram::compute(std::size_t stage) {
  compute_part(stage + 1);
  const std::size_t first = first_outputs_[stage];
  Vector& results = results_[stage];
  results.resize(static_cast<Eigen::Index>(first_outputs_[stage + 1] - first));
  for (Eigen::Index i = 0; i < results.size(); ++i)
    results[i] = scales_[first + i] * tape_.values()[stages_.outputs[first + i]];
  return results;
}

Matrix StagedProgram::jacobian(std::size_t stage, Eigen::Index parameters) {
  const std::size_t first = first_outputs_[stage];
  std::vector<Cell> outputs(first_outputs_[stage + 1] - first);
  for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i] = tape_.cell(stages_.outputs[first + i]);
  Matrix slopes(outputs.size(), parameters);
  LinearGraph::for_jacobian(tape_, entries_of(0, stage + 2), parameters, outputs).value().jacobian(slopes.data());
  slopes.array().colwise() *= Eigen::ArrayXd::Map(scales_.data() + first, slopes.rows());
  return slopes;
}

void StagedProgram::seed(std::size_t stage, const Vector& weights) {
  const std::size_t first = first_outputs_[stage];
  for (Eigen::Index i = 0; i < weights.size(); ++i)
    tape_.adjoints()[stages_.outputs[first + i]] += weights[i] * scales_[first + i];
}

Vector StagedProgram::effect_slopes(std::size_t last_stage) {
  take_back(1, last_stage + 2);
  double* const adjoints = tape_.adjoints();
  Vector slopes = Vector::Map(adjoints + 1 + parameters_, effects_);
  std::fill_n(adjoints + 1 + parameters_, effects_, 0.0);
  return slopes;
}

Vector StagedProgram::parameter_slopes() {
  take_back(0, 1);
  Vector slopes = Vector::Map(tape_.adjoints() + 1, parameters_);
  std::fill_n(tape_.adjoints(), stages_.first_slots[0], 0.0);
  return slopes;
}

double StagedProgram::time(std::size_t stage) const {
  const std::size_t slots = stages_.first_slots[stage + 2] - stages_.first_slots[stage + 1];
  return time_a_sweep / static_cast<double>(results_.size()) + time_a_slot * static_cast<double>(slots);
}

double StagedProgram::mode_time() const {
  constexpr double sweeps = 8;  // Forward for a few Newton steps, and back twice.
  return sweeps * (time_a_sweep + time_a_slot * static_cast<double>(tape_.slot_count()));
}

}  // namespace admb
