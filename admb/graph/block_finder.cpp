#include "admb/graph/block_finder.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "admb/graph/array_block.hpp"
#include "admb/graph/dependence.hpp"
#include "admb/graph/disjoint_sets.hpp"
#include "admb/tape/row_operations.hpp"

namespace admb {
namespace {

constexpr Index nothing = UINT32_MAX;

bool is_row_operation(const Entry& entry, const Tape& tape) {
  return entry.op == Op::large && dynamic_cast<const RecordedRows*>(&tape.large(entry)) != nullptr;
}

/// How many numbers an entry works on; 0 if no block can hold it.
std::size_t extent_of(const Entry& entry, const Tape& tape) {
  if (entry.op != Op::large) return is_guard(entry.op) ? 0 : std::max<Index>(entry.count, 1);
  const Outline outline = tape.large(entry).outline();
  if (outline.kernel == nullptr && outline.kind != Outline::Kind::product && !is_row_operation(entry, tape)) return 0;
  return std::max<std::size_t>(entry.count, std::ranges::max(outline.sizes));
}

/// Sorts the entries that reach the output or a guard into blocks, and the rest.
class Partition {
 public:
  Partition(const Tape& tape, Cell output, std::size_t least_rows)
      : makers(tape.slot_count(), nothing),
        blocks(tape.entries().size(), nothing),
        is_live(blocks.size()),
        tape_(tape),
        entries_(tape.entries()),
        is_member_(blocks.size()) {
    link(output);
    choose_members(least_rows);
    add_bridges();
    number_blocks();
  }

  std::vector<Index> makers;  ///< By slot, the entry.
  std::vector<Index> blocks;  ///< By entry.
  std::vector<bool> is_live;

 private:
  [[nodiscard]] Index size() const { return static_cast<Index>(entries_.size()); }
  /// The entries whose results a live one reads.
  [[nodiscard]] std::span<const Index> sources(Index e) const {
    return {sources_.data() + ends_[e + 1], sources_.data() + ends_[e]};
  }

  void link(Cell output) {
    for (Index e = 0; e < size(); ++e) std::fill_n(&makers[entries_[e].result], result_count(entries_[e]), e);
    if (tape_.is_live(output) && makers[tape_.position(output)] != nothing)
      is_live[makers[tape_.position(output)]] = true;
    ends_.resize(size() + 1);
    for (Index e = size(); e-- > 0; ends_[e] = sources_.size()) {
      if (is_guard(entries_[e].op)) is_live[e] = true;
      if (!is_live[e]) continue;
      for_each_source(entries_[e], tape_, [&](Index slot) {
        const Index maker = makers[slot];
        if (maker == nothing || (sources_.size() > ends_[e + 1] && sources_.back() == maker)) return;
        sources_.push_back(maker);
        is_live[maker] = true;
      });
    }
  }

  /// Long entries, if others that are long join them to a row operation.
  void choose_members(std::size_t least_rows) {
    std::vector<Index> parents(size(), nothing);
    for (Index e = 0; e < size(); ++e) {
      if (!is_live[e] || extent_of(entries_[e], tape_) < std::max<std::size_t>(least_rows, 2)) continue;
      parents[e] = e;
      for (const Index source : sources(e)) {
        if (parents[source] != nothing) parents[root_of(parents, source)] = e;
      }
    }
    for (Index e = 0; e < size(); ++e) {
      if (parents[e] != nothing && is_row_operation(entries_[e], tape_)) is_member_[root_of(parents, e)] = true;
    }
    for (Index e = 0; e < size(); ++e) is_member_[e] = parents[e] != nothing && is_member_[root_of(parents, e)];
  }

  /// Short work between two members, as in x - mean(x), would cut a block in two and send long arrays through the host.
  /// So it joins too, unless there is so much that a launch for each entry would cost more.
  void add_bridges() {
    std::vector<bool> follows = is_member_;
    std::vector<bool> leads = is_member_;
    for (Index e = 0; e < size(); ++e)
      follows[e] = follows[e] || std::ranges::any_of(sources(e), [&](Index source) { return follows[source]; });
    std::vector<Index> bridges;
    for (Index e = size(); e-- > 0;) {
      if (!leads[e]) continue;
      for (const Index source : sources(e)) leads[source] = true;
      if (follows[e] && !is_member_[e] && extent_of(entries_[e], tape_) > 0) bridges.push_back(e);
    }
    constexpr std::ptrdiff_t bridges_always_taken = 16;
    constexpr std::ptrdiff_t bridges_a_member = 2;
    const std::ptrdiff_t members = std::count(is_member_.begin(), is_member_.end(), true);
    if (std::ssize(bridges) > bridges_always_taken + bridges_a_member * members) return;
    for (const Index e : bridges) is_member_[e] = true;
  }

  /// A member's block is the most times that a path to it leaves the members, so no path leaves a block and returns.
  void number_blocks() {
    std::vector<Index> levels(size());
    std::vector<bool> has_row_operation(size() + 1);
    for (Index e = 0; e < size(); ++e) {
      for (const Index source : sources(e))
        levels[e] = std::max(levels[e], levels[source] + (is_member_[source] && !is_member_[e] ? 1 : 0));
      if (is_member_[e] && is_row_operation(entries_[e], tape_)) has_row_operation[levels[e]] = true;
    }
    for (Index e = 0; e < size(); ++e) blocks[e] = is_member_[e] && has_row_operation[levels[e]] ? levels[e] : nothing;
  }

  const Tape& tape_;
  std::span<const Entry> entries_;
  std::vector<bool> is_member_;
  std::vector<Index> sources_;
  std::vector<std::size_t> ends_;  ///< Of each entry's sources, which lie from the last entry to the first.
};

/// Copies entries of the recording to a block's tape.
class Copier {
 public:
  /// `places` has, by slot, `nothing` throughout, and is left so.
  Copier(const Tape& recording, const std::vector<const Entry*>& entries, std::vector<Index>& places)
      : recording_(recording), entries_(entries), places_(places) {}

  /// Fills `inputs` with the slots that the entries read and do not make.
  std::unique_ptr<ArrayBlock> make_block(std::vector<Index>& inputs, std::vector<Index> outputs) {
    std::vector<double> fixed_values;
    for (const Entry* entry : entries_) {
      for_each_source(*entry, recording_, [&](Index slot) {
        if (places_[slot] != nothing) return;
        inputs.push_back(slot);
        places_[slot] = static_cast<Index>(inputs.size());
      });
      std::fill_n(&places_[entry->result], result_count(*entry), 0);
      for (Index i = 0; entry->op == Op::gather && i < entry->count; ++i) {
        if (recording_.sources(*entry)[i] == 0) fixed_values.push_back(recording_.values()[entry->result + i]);
      }
    }
    auto block = std::make_unique<ArrayBlock>(inputs.size(), fixed_values);
    next_fixed_ = static_cast<Index>(1 + inputs.size());
    for (const Entry* entry : entries_) {
      Index* results = &places_[entry->result];
      std::iota(results, results + result_count(*entry), copy(*entry, block->tape()));
    }
    for (Index& slot : outputs) slot = places_[slot];
    block->finish(outputs);
    for (const Index slot : inputs) places_[slot] = nothing;
    for (const Entry* entry : entries_) std::fill_n(&places_[entry->result], result_count(*entry), nothing);
    return block;
  }

 private:
  Range copy(Range operand, std::size_t size, const double* constants, Tape& tape) const {
    if (operand.constant) {
      const Range range = tape.take_data(size, operand.shared);
      std::copy_n(constants, size, tape.at(range));
      return range;
    }
    const std::span<const Index> slots(&places_[operand.start], size);
    const bool has_gap = std::ranges::adjacent_find(slots, [](Index a, Index b) { return b != a + 1; }) != slots.end();
    return {has_gap ? tape.append_gather(slots) : slots[0], false, operand.shared};
  }

  static Index append(Tape& tape, Op op, Range left, Range right, Index count) {
    Entry entry{op, form_of(left, right), count, 0, left.start, right.start};
    entry.result = tape.take_slots(result_count(entry));
    tape.append(entry);
    return entry.result;
  }

  /// Returns its first result.
  Index copy(const Entry& entry, Tape& tape) {
    if (entry.op == Op::gather) {
      std::vector<Index> sources(recording_.sources(entry), recording_.sources(entry) + entry.count);
      for (Index& source : sources) source = source == 0 ? next_fixed_++ : places_[source];
      return tape.append_gather(sources);
    }
    const Outline outline = sized_outline_of(entry, recording_);
    constexpr Range unused{0, true, true};
    std::array operands{unused, unused, unused};
    for (int i = 0; i < outline.arity; ++i) {
      const Range operand = outline.operands.at(i);
      const double* constants = entry.count == 0 ? recording_.values() + operand.start : recording_.at(operand);
      operands.at(i) = copy(operand, outline.sizes.at(i), constants, tape);
    }
    if (entry.op != Op::large) return append(tape, entry.op, operands[0], operands[1], std::max<Index>(entry.count, 1));
    if (outline.kernel == nullptr) return recording_.large(entry).copy_to(tape, operands);
    const Index rows = append_kernel(tape, *outline.kernel, operands, outline.shape[0]);
    return outline.kind == Outline::Kind::kernel_sum ? append(tape, Op::sum, {rows, false}, unused, outline.shape[0])
                                                     : rows;
  }

  const Tape& recording_;
  const std::vector<const Entry*>& entries_;
  std::vector<Index>& places_;  ///< By slot of the recording, the slot on the block's tape.
  Index next_fixed_ = 0;
};

}  // namespace

Blocks::Blocks(Graph& graph, Cell output, std::size_t least_rows, std::span<Ref> refs) : graph_(graph) {
  const Tape& tape = graph.tape;
  const std::span<const Entry> entries = tape.entries();
  const auto starts_block = [&](const Entry& entry) {
    return is_row_operation(entry, tape) && extent_of(entry, tape) >= least_rows;
  };
  if (std::ranges::none_of(entries, starts_block)) return;

  const Partition partition(tape, output, least_rows);
  std::map<Index, std::vector<const Entry*>> members;
  std::vector<bool> is_output(tape.slot_count());
  if (tape.is_live(output)) is_output[tape.position(output)] = true;
  is_held_.resize(entries.size());
  for (std::size_t e = 0; e < entries.size(); ++e) {
    if (!partition.is_live[e]) continue;
    const Index block = partition.blocks[e];
    is_held_[e] = block != nothing;
    if (is_held_[e]) members[block].push_back(&entries[e]);
    for_each_source(entries[e], tape, [&](Index slot) {
      if (partition.makers[slot] != nothing && partition.blocks[partition.makers[slot]] != block)
        is_output[slot] = true;
    });
  }

  std::vector<Index> places(tape.slot_count(), nothing);
  for (const auto& [number, held] : members) {
    std::vector<Index> outputs;
    for (const Entry* entry : held) {
      for (Index slot = entry->result; slot < entry->result + result_count(*entry); ++slot) {
        if (is_output[slot]) outputs.push_back(slot);
      }
    }
    std::vector<Index> inputs;
    const Ref whole = graph.add_resident(Copier(tape, held, places).make_block(inputs, outputs), {});
    inputs_.emplace_back(whole, std::move(inputs));
    for (Index i = 0; i < outputs.size(); ++i) refs[outputs[i]] = graph.add({Node::Kind::element, {}, 0, {whole, i}});
  }
}

void Blocks::connect(const std::function<Ref(Index)>& node_of) {
  for (auto& [whole, inputs] : inputs_) {
    for (Index& input : inputs) input = node_of(input);
    const Index list = graph_.add_list(inputs);
    graph_.nodes[whole].fields[0] = list;
    graph_.nodes[whole].fields[1] = checked(inputs.size());
  }
}

}  // namespace admb
