#include "admb/laplace/inner_problem.hpp"

#include <algorithm>
#include <numeric>

#include "admb/laplace/differentials.hpp"
#include "admb/laplace/inner_derivatives.hpp"
#include "admb/laplace/resident/resident_program.hpp"
#include "admb/laplace/sweeps/swept_program.hpp"

namespace admb {
namespace {

/// Makes the root a list of these, and turns the chains of additions behind them into sums.
void gather_sums_behind(Graph& graph, const std::vector<Ref>& outputs) {
  graph.root = graph.add({Node::Kind::list, {}, 0, {graph.add_list(outputs), checked(outputs.size())}});
  gather_sums(graph);
}

/// Nodes lie in the order in which they were recorded, so the objective after a call is newer than all that it used.
/// Returns pairs of effects that link all those of each call.
std::vector<Position> follow_calls(const Graph& graph, Index parameters, Calls& calls) {
  constexpr Index none = Calls::none;
  std::vector<Index> behind(graph.nodes.size(), none);  // By node, an effect that it depends on.
  std::iota(behind.begin() + parameters, behind.begin() + static_cast<std::ptrdiff_t>(graph.inputs), 0);
  std::vector<Position> links;
  calls.groups.assign(graph.inputs - parameters, none);
  auto ref = static_cast<Ref>(graph.inputs);
  for (const Ref end : graph.named) {
    bool starts_group = false;
    for (; !is_constant(end) && ref <= end; ++ref) {
      for (const Ref operand : graph.operands(ref)) {
        const Index effect = is_constant(operand) ? none : behind[operand];
        if (effect == none) continue;
        if (behind[ref] != none && behind[ref] != effect) links.push_back({behind[ref], effect});
        behind[ref] = effect;
        starts_group = starts_group || calls.groups[effect] == none;
        calls.groups[effect] = std::min(calls.groups[effect], calls.group_count);
      }
    }
    calls.group_count += starts_group ? 1 : 0;
    calls.effects.push_back(is_constant(end) ? none : std::exchange(behind[end], none));
  }
  return links;
}

bool has_operation_with_corner(const Algebra& algebra) {
  const std::vector<Node>& nodes = algebra.graph().nodes;
  for (Ref ref = 0; ref < nodes.size(); ++ref) {
    const Op op = nodes[ref].op;
    const bool has_corner = op == Op::fabs || op == Op::max || op == Op::min || op == Op::sqrt;
    if (nodes[ref].kind == Node::Kind::elementary && has_corner && algebra.varies(ref)) return true;
  }
  return false;
}

}  // namespace

InnerProblem::InnerProblem(Index parameters, Index effects, Cell output, std::span<const Cell> call_ends,
                           const Options& options) {
  const Index first_loose = std::exchange(parameters, parameters + options.loose_constants);
  std::vector<Position> pattern;
  Index dense_rows = 0;
  {
    Graph graph(tape, parameters + effects, output, std::vector<bool>(tape.entries().size(), true),
                {.shows_sparsity = true, .spares = options.loose_constants, .first_spare = first_loose}, call_ends);
    const std::vector<Position> links =
        call_ends.empty() ? std::vector<Position>() : follow_calls(graph, parameters, calls);
    const std::span<const Ref> in_root = graph.operands(graph.root);
    std::vector<Ref> roots(in_root.begin(), in_root.end());
    gather_sums_behind(graph, roots);
    Algebra algebra(graph, parameters, options.takes_shortcuts);
    const Ref total = roots.back();
    roots.pop_back();
    has_guards = !roots.empty();
    may_have_corners = has_operation_with_corner(algebra);

    route = choose_route(algebra, total, options.route);
    if (route == Route::sweeps) {
      blocks.assign(effects, 0);
      block_count = 1;
      calls.keep_to_blocks = true;
      program = std::make_unique<SweptProgram>(algebra, total, roots);
      factor.emplace(effects, SweptHessian::pattern(effects));
      return;
    }

    InnerDerivatives derivatives(algebra, total, options.sets_sums_apart);
    blocks = std::move(derivatives.blocks);
    block_count = static_cast<Index>(derivatives.block_terms.size());
    calls.keep_to_blocks =
        std::ranges::all_of(links, [&](Position link) { return blocks[link.row] == blocks[link.column]; });
    pattern = std::move(derivatives.pattern);
    dense_rows = derivatives.dense_rows;
    std::vector<Scaled> comparisons(roots.size());
    std::ranges::transform(roots, comparisons.begin(), [&](Ref guard) { return algebra.scaled(guard); });
    program = std::make_unique<ResidentProgram>(
        algebra,
        std::array{std::move(derivatives.block_terms), std::move(derivatives.gradient), std::move(derivatives.hessian),
                   std::vector{algebra.scaled(total), algebra.sum(comparisons), algebra.broken_shortcuts()}});
  }
  factor.emplace(effects, pattern, dense_rows);
}

Vector InnerProblem::spread(const Vector& by_block) const {
  return Vector::NullaryExpr(std::ssize(blocks), [&](Eigen::Index i) { return by_block[blocks[i]]; });
}

Vector InnerProblem::totals(const Vector& by_effect) const {
  if (block_count == 1) return Vector::Constant(1, by_effect.sum());
  Vector sums = Vector::Zero(block_count);
  for (Eigen::Index i = 0; i < by_effect.size(); ++i) sums[blocks[i]] += by_effect[i];
  return sums;
}

Vector SparseRows::row(Eigen::Index i) const {
  Vector whole = of_sums * in_sums.row(i).transpose();
  for (std::size_t k = starts[i]; k < starts[i + 1]; ++k) whole[effects[k]] += values[static_cast<Eigen::Index>(k)];
  return whole;
}

SparseRows slopes_in_effects(std::span<const Cell> outputs, const Vector& x, const Vector& u) {
  SparseRows rows{.of_sums = Matrix(u.size(), 0)};
  if (outputs.empty()) return rows;
  Graph graph(tape, x.size() + u.size(), {}, std::vector<bool>(tape.entries().size()), {.shows_sparsity = true},
              outputs);
  gather_sums_behind(graph, graph.named);
  Algebra algebra(graph, x.size(), false);
  const Differentials differentials(algebra, graph.named, {.follows_outputs = true, .sets_sums_apart = true});
  const std::size_t sums = differentials.long_sums().size();
  std::vector<Scaled> slopes;
  std::vector<Scaled> in_sums(sums * outputs.size());
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (const Ref output = graph.named[i]; algebra.varies(output)) {
      const Slope& differential = differentials.differential(output);
      for (const Slope& entry : differentials.row(differential.source)) {
        const Scaled slope = algebra.times(differential.value(), entry.value());
        if (entry.source >= algebra.effects()) {
          in_sums[(entry.source - algebra.effects()) * outputs.size() + i] = slope;
        } else {
          rows.effects.push_back(entry.source);
          slopes.push_back(slope);
        }
      }
    }
    rows.starts.push_back(slopes.size());
  }
  std::vector<Scaled> of_sums(sums * algebra.effects());
  for (std::size_t k = 0; k < sums; ++k) {
    for (const Slope& entry : differentials.long_sums()[k])
      of_sums[k * algebra.effects() + entry.source] = entry.value();
  }
  StagedProgram program(algebra, std::array{std::move(slopes), std::move(in_sums), std::move(of_sums)});
  program.set_parameters(x);
  program.set_effects(u);
  rows.values = program.compute(0);
  rows.in_sums = program.compute(1).reshaped(std::ssize(outputs), sums);
  rows.of_sums = program.compute(2).reshaped(u.size(), sums);
  return rows;
}

}  // namespace admb
