#include "admb/graph/loops/loops.hpp"

#include <algorithm>
#include <map>

#include "admb/simd/threads.hpp"

namespace admb {
namespace {

/// Whether a graph would make no better formula of it. One would merge what rows with the same gathered variable have
/// in common, and turn a long sum of variables times data into a product.
bool is_over_plain_data(const Path& path) {
  constexpr std::ptrdiff_t most_single_variables = 7;
  return !path.has_whole_density && std::ranges::none_of(path.leaves, &Column<Index>::varies) &&
         std::ranges::count(path.tokens, Row::word(Row::Token::leaf)) <= most_single_variables;
}

/// The paths of each loop.
std::vector<std::vector<const Path*>> loops_among(const Passes& passes, const Addends& addends,
                                                  std::size_t least_rows) {
  std::vector<std::vector<const Path*>> loops;
  std::map<std::vector<std::uint64_t>, std::size_t> by_first_comparison;
  std::vector<const Path*> plain;
  std::size_t entries = 0;
  for (const Path& path : passes.paths) {
    if (path.branches) {
      const auto outcome = std::ranges::find(path.tokens, Row::Token::outcome, Row::token_of);
      const auto [known, is_new] = by_first_comparison.try_emplace({path.tokens.begin(), outcome}, loops.size());
      if (is_new) loops.emplace_back();
      loops[known->second].push_back(&path);
    } else if (path.rows >= least_rows && is_over_plain_data(path)) {
      plain.push_back(&path);
    } else {
      continue;
    }
    entries += path.rows * path.entries_a_row;
  }
  // Unless they are most of the work, the rest may need what they compute, and would compute it again.
  if (4 * entries < 3 * addends.entries_behind) return loops;
  for (const Path* path : plain) loops.push_back({path});
  return loops;
}

}  // namespace

Loops::Loops(const Tape& tape, std::size_t inputs, Cell output, std::size_t least_rows,
             const std::set<std::uint32_t>& branching_lines) {
  if (!tape.is_live(output) || (branching_lines.empty() && tape.entries().size() < least_rows)) return;
  const Addends addends(tape, inputs, tape.position(output));
  const bool may_have_long_loop = addends.terms.size() >= least_rows;
  if (branching_lines.empty() && !may_have_long_loop) return;

  const Passes passes(tape, inputs, addends, branching_lines, may_have_long_loop);
  std::vector<bool> is_merged(passes.path_of.size());
  CompensatedSum total;
  total.add(addends.offset);
  for (const std::vector<const Path*>& paths : loops_among(passes, addends, least_rows)) {
    std::optional<MergedLoop> loop = MergedLoop::of(passes, paths);
    if (!loop) continue;
    for (std::size_t row = 0; row < loop->passes.size(); ++row) {
      if (loop->is_left_out[row]) continue;
      is_merged[loop->passes[row]] = true;
      total.add(passes.offset_of[loop->passes[row]]);
    }
    merged.push_back(std::move(*loop));
  }
  if (merged.empty()) return;

  const auto is_in_loop = [&](Index pass) { return pass != Passes::none && is_merged[pass]; };
  for (std::size_t term = 0; term < addends.terms.size(); ++term) {
    if (is_in_loop(passes.pass_of_term[term])) continue;
    rest.push_back(addends.terms[term]);
    total.add(addends.terms[term].offset);
  }
  offset = total.value();
  std::ranges::transform(passes.pass_of_guard, std::back_inserter(is_guard_merged), is_in_loop);
  merged_guards = std::ranges::count(is_guard_merged, true);
}

}  // namespace admb
