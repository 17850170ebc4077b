#include "admb/review/recording.hpp"

#include <algorithm>

#include "admb/graph/graph.hpp"

namespace admb {
namespace {

thread_local std::vector<std::pair<Index, int>>* noted_lines = nullptr;

/// Sets itself again each time, so that it sounds for every operation.
void note_line() {
  const auto next_slot = static_cast<Index>(tape.slot_count());
  const auto line = static_cast<int>(template_line);
  if (noted_lines->empty() || noted_lines->back().second != line) noted_lines->emplace_back(next_slot, line);
  tape.set_alarm(next_slot, note_line);
}

struct Addend {
  Ref ref;
  double coefficient;
};

/// Empty unless the node is a sum, or a constant multiple of another.
std::vector<Addend> addends_of(const Graph& graph, Ref ref) {
  const Node& node = graph.nodes[ref];
  if (node.kind == Node::Kind::sum) {
    std::vector<Addend> addends;
    const double* coefficients = graph.coefficients(node);
    for (const Ref operand : graph.operands(ref))
      addends.push_back({operand, coefficients != nullptr ? coefficients[addends.size()] : 1});
    return addends;
  }
  if (node.kind != Node::Kind::elementary) return {};
  const Ref a = node.fields[0], b = node.fields[1];
  if (node.op == Op::add) return {{a, 1}, {b, 1}};
  if (node.op == Op::subtract) return {{a, 1}, {b, -1}};
  if (node.op == Op::negate) return {{a, -1}};
  if (node.op == Op::multiply && is_constant(a)) return {{b, graph.constant(a)}};
  if (node.op == Op::multiply && is_constant(b)) return {{a, graph.constant(b)}};
  if (node.op == Op::divide && is_constant(b)) return {{a, 1 / graph.constant(b)}};
  return {};
}

}  // namespace

LinedRecording::LinedRecording(const Problem& problem, const Vector& x) {
  const JointModel model = joint_model(problem.model(), x.size());
  Vector at(x.size() + model.start.size());
  at.head(x.size()) = x;
  at.tail(model.start.size()) = model.start;
  inputs_ = at.size();
  Objective joint([&](std::span<Cell> inputs) {
    noted_lines = &line_starts_;
    note_line();
    model.record(inputs, nullptr);
    return objective_function_value::pobjfun->cell();
  });
  try {
    objective_ = joint.record(at);
  } catch (...) {
    tape.set_alarm(0, nullptr);
    throw;
  }
  tape.set_alarm(0, nullptr);
}

int LinedRecording::line_of(Index slot) const {
  const auto after = std::ranges::upper_bound(line_starts_, slot, {}, &std::pair<Index, int>::first);
  return after == line_starts_.begin() ? 0 : std::prev(after)->second;
}

std::map<int, double> LinedRecording::terms_by_line() const {
  if (!tape.is_live(objective_)) return {};
  std::vector<Cell> cells(tape.slot_count() - 1);
  for (Index slot = 1; slot <= cells.size(); ++slot) cells[slot - 1] = tape.cell(slot);
  const Graph graph(tape, inputs_, objective_, std::vector<bool>(tape.entries().size(), false), {}, cells);
  std::vector<Index> slots(graph.nodes.size());  // The first that holds each node; 0 for a part of a vector's sum.
  for (auto slot = static_cast<Index>(cells.size()); slot > 0; --slot) {
    if (!is_constant(graph.named[slot - 1])) slots[graph.named[slot - 1]] = slot;
  }

  // Going down from the objective, a node is taken apart only if sums that were taken apart are all that use it.
  std::vector<Index> other_uses = graph.count_uses();
  std::vector<std::map<int, double>> weights(graph.nodes.size());  // By the line that adds the node in.
  const Ref top = graph.named[tape.position(objective_) - 1];
  if (is_constant(top)) return {};
  weights[top][line_of(slots[top])] = 1;
  other_uses[top] = 0;
  std::map<int, double> terms;
  for (Ref ref = top + 1; ref-- > 0;) {
    if (weights[ref].empty()) continue;
    const int own_line = line_of(slots[ref]);
    const bool stands_alone = other_uses[ref] == 0 && own_line != 0;
    const std::vector<Addend> addends = stands_alone ? addends_of(graph, ref) : std::vector<Addend>();
    const bool comes_apart = !addends.empty() && std::ranges::all_of(addends, [&](Addend each) {
      return is_constant(each.ref) || slots[each.ref] != 0;
    });
    double total_weight = 0;
    for (const auto& [line, weight] : weights[ref]) {
      total_weight += weight;
      if (!comes_apart && weight != 0) terms[stands_alone ? own_line : line] += weight * tape.values()[slots[ref]];
    }
    if (!comes_apart) continue;
    for (const auto [part, coefficient] : addends) {
      if (!is_constant(part)) {
        weights[part][own_line] += total_weight * coefficient;
        --other_uses[part];
      } else if (const double term = total_weight * coefficient * graph.constant(part); term != 0) {
        terms[own_line] += term;
      }
    }
  }
  return terms;
}

}  // namespace admb
