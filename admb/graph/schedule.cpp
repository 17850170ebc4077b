// Each node runs as late as it can, so the passes of a loop line up in one level, and takes its place in that level
// from its user, so operands lie side by side as their users do. Where they do not, they are gathered.
#include <algorithm>
#include <map>
#include <numeric>

#include "admb/graph/fingerprint.hpp"
#include "admb/graph/graph.hpp"
#include "admb/graph/resident_work.hpp"
#include "admb/graph/sparse_sums.hpp"
#include "admb/tape/jet_batch.hpp"

namespace admb {
namespace {

using Kind = Node::Kind;
using Nodes = std::span<const Ref>;

constexpr std::size_t shortest_run = 12;    // Of operands that are used in place.
constexpr std::size_t shortest_vector = 8;  // Fewer operations than this run one by one.

/// Nodes with the same key can share an entry.
std::uint64_t key_of(const Graph& graph, Ref ref) {
  const Node& node = graph.nodes[ref];
  std::uint64_t key = static_cast<std::uint64_t>(node.kind) << 32U;
  if (node.kind == Kind::input || node.kind >= Kind::element) return key;
  key |= std::uint64_t{node.tag} << 16U | static_cast<std::uint64_t>(node.op) << 8U;
  for (std::size_t i = 0; i < 3; ++i) key |= is_constant(node.fields[i]) ? 1U << i : 0;
  return key;
}

/// A hash of the top of a node's expression, which tells one line of a loop from another.
std::uint64_t outline_of(const Graph& graph, Ref ref, int depth) {
  if (is_constant(ref)) return 0;
  std::uint64_t hash = key_of(graph, ref);
  if (depth == 0 || graph.nodes[ref].kind >= Kind::element) return hash;
  for (const Ref operand : graph.operands(ref)) hash = combine(hash, outline_of(graph, operand, depth - 1));
  return hash;
}

/// Sorts by key, with keys in the order in which they first appear, so that the result does not depend on their values.
template <class Item, class Key>
void group(std::span<Item> items, const Key& key) {
  if (items.size() < 3) return;
  constexpr std::size_t most_groups = 64;
  std::vector<std::uint64_t> keys;
  std::vector<std::size_t> ends(most_groups + 2);
  std::vector<std::pair<Item, std::uint8_t>> labelled;
  labelled.reserve(items.size());
  for (const Item& item : items) {
    const std::uint64_t its_key = key(item);
    const std::size_t label = std::ranges::find(keys, its_key) - keys.begin();
    if (label == keys.size() && label < most_groups) keys.push_back(its_key);
    labelled.emplace_back(item, label);
    ++ends[label + 1];
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  for (const auto& [item, label] : labelled) items[ends[label]++] = item;
}

class Scheduler {
 public:
  Scheduler(const Graph& graph, Tape& tape) : graph_(graph), tape_(tape), slots_(graph.count_uses()) {
    tape.rewind();
    tape.take_slots(graph.inputs);
    *tape.at(tape.take_data(1)) = 0;  // What a unary operation reads as its second operand.
  }

  Index run() {
    order_ = {graph_.root};
    find_batches();
    append_batches(0);
    return slots_[graph_.root];
  }

  Stages run(std::span<const std::uint8_t> stages, std::size_t count) {
    stages_ = stages;
    stage_ = count;
    waiting_.resize(count);
    for (const Ref output : graph_.operands(graph_.root)) release(output);
    std::vector<std::size_t> first_batches(count);
    while (stage_-- > 0) {
      first_batches[stage_] = batch_ends_.size() - 1;
      std::ranges::copy(std::exchange(waiting_[stage_], {}), std::back_inserter(order_));
      find_batches();
    }
    Stages made{{}, {0}, {tape_.slot_count()}};
    for (const std::size_t first : first_batches) {
      append_batches(first);
      made.first_entries.push_back(tape_.entries().size());
      made.first_slots.push_back(tape_.slot_count());
    }
    for (const Ref output : graph_.operands(graph_.root)) made.outputs.push_back(slot_of(output));
    return made;
  }

 private:
  /// Appends, and forgets, the batches from this one on.
  void append_batches(std::size_t first) {
    for (Index input = 0; input < graph_.inputs; ++input) slots_[input] = input + 1;
    for (; batch_ends_.size() > first + 1; batch_ends_.pop_back())
      append({order_.data() + batch_ends_.end()[-2], order_.data() + batch_ends_.back()});
  }

  /// The positions of a sum's terms, with those of each line of a loop together.
  const std::vector<Index>& term_order(Ref sum) {
    constexpr std::size_t worth_sorting = 64;
    const std::span<const Ref> terms = graph_.operands(sum);
    positions_.resize(terms.size());
    std::iota(positions_.begin(), positions_.end(), 0);
    if (terms.size() >= worth_sorting && graph_.nodes[sum].kind == Kind::sum)
      group<Index>(positions_, [&](Index i) { return outline_of(graph_, terms[i], 3); });
    return positions_;
  }

  void release(Ref operand) {
    if (is_constant(operand) || --slots_[operand] != 0 || operand < graph_.inputs) return;
    (stages_.empty() || stages_[operand] == stage_ ? order_ : waiting_[stages_[operand]]).push_back(operand);
  }

  /// From the root back to the inputs: a node joins the next level once all of its users have their places.
  void find_batches() {
    for (std::size_t first = batch_ends_.back(), level_end = first; first < order_.size(); first = batch_ends_.back()) {
      if (first == level_end) {
        level_end = order_.size();
        group(std::span(order_).subspan(first), [&](Ref ref) { return key_of(graph_, ref); });
      }
      std::size_t last = first + 1;
      while (last < level_end && key_of(graph_, order_[last]) == key_of(graph_, order_[first])) ++last;
      batch_ends_.push_back(last);
      const bool has_lists = graph_.nodes[order_[first]].kind >= Kind::sum;
      for (std::size_t i = first; has_lists && i < last; ++i) {
        for (const Index position : term_order(order_[i])) release(graph_.operands(order_[i])[position]);
      }
      for (std::size_t k = 0; !has_lists && k < graph_.operands(order_[first]).size(); ++k) {
        for (std::size_t i = first; i < last; ++i) release(graph_.nodes[order_[i]].fields[k]);
      }
    }
  }

  /// A constant gets a slot of its own, which nothing overwrites.
  Index slot_of(Ref ref) {
    if (!is_constant(ref)) return slots_[ref];
    const Index slot = tape_.take_slots(1);
    tape_.values()[slot] = graph_.constant(ref);
    return slot;
  }

  Range side_by_side(std::span<const Ref> refs) {
    sources_.clear();
    for (const Ref ref : refs) sources_.push_back(slot_of(ref));
    const bool has_gap =
        std::ranges::adjacent_find(sources_, [](Index a, Index b) { return b != a + 1; }) != sources_.end();
    return {has_gap ? tape_.append_gather(sources_) : sources_.empty() ? 0 : sources_[0], false};
  }

  /// Operand k of each node.
  Range operand(Nodes batch, std::size_t k) {
    column_.clear();
    for (const Ref ref : batch) column_.push_back(graph_.nodes[ref].fields[k]);
    if (!is_constant(column_[0])) {
      const bool is_shared = std::ranges::all_of(column_, [&](Ref ref) { return ref == column_[0]; });
      return is_shared ? Range{slots_[column_[0]], false, true} : side_by_side(column_);
    }
    const auto bits = [&](Ref ref) { return std::bit_cast<std::uint64_t>(graph_.constant(ref)); };
    const bool is_shared = std::ranges::all_of(column_, [&](Ref ref) { return bits(ref) == bits(column_[0]); });
    const Range range = tape_.take_data(is_shared ? 1 : batch.size(), is_shared);
    for (std::size_t i = 0; i < (is_shared ? 1 : batch.size()); ++i) tape_.at(range)[i] = graph_.constant(column_[i]);
    return range;
  }

  /// How many nodes from the first have operands that are each one slot, or in neighbouring slots.
  [[nodiscard]] std::size_t run_length(Nodes batch) const {
    const std::span<const Ref> operands = graph_.operands(batch[0]);
    for (std::size_t i = 1; i < batch.size(); ++i) {
      for (std::size_t k = 0; k < operands.size(); ++k) {
        if (is_constant(operands[k])) continue;
        const auto slot = [&](std::size_t node) { return slots_[graph_.nodes[batch[node]].fields[k]]; };
        const Index step = slot(1) - slot(0);
        if (step > 1 || slot(i) != slot(0) + step * i) return i;
      }
    }
    return batch.size();
  }

  /// Adds to `entries_` what computes these nodes, with results counted from the start of the batch.
  void prepare_entries(Nodes nodes, Index first) {
    const Op op = graph_.nodes[nodes[0]].op;
    if (nodes.size() >= shortest_vector) {
      const Range left = operand(nodes, 0);
      const Range right = is_unary(op) ? Range{0, true, true} : operand(nodes, 1);
      entries_.push_back({op, form_of(left, right), static_cast<Index>(nodes.size()), first, left.start, right.start});
      return;
    }
    for (const Ref ref : nodes) {
      const auto [a, b, unused] = graph_.nodes[ref].fields;
      const std::uint8_t form = form_of({0, is_constant(a)}, {0, is_unary(op) || is_constant(b)});
      entries_.push_back({op, form, 0, first++, slot_of(a), is_unary(op) ? 0 : slot_of(b)});
    }
  }

  Index append_elementary(Nodes batch) {
    entries_.clear();
    std::size_t waiting = 0;  // The first node without an entry.
    for (std::size_t i = 0; i < batch.size();) {
      const std::size_t length = run_length(batch.subspan(i));
      if (length >= shortest_run) {
        if (waiting < i) prepare_entries(batch.subspan(waiting, i - waiting), waiting);
        prepare_entries(batch.subspan(i, length), i);
        waiting = i + length;
      }
      i += length >= shortest_run ? length : std::max<std::size_t>(length - 1, 1);
    }
    if (waiting < batch.size()) prepare_entries(batch.subspan(waiting), waiting);
    const Index first = tape_.take_slots(batch.size());
    for (Entry entry : entries_) {
      entry.result += first;
      tape_.append(entry);
    }
    return first;
  }

  Index append_kernels(Nodes batch) {
    const Kernel& kernel = *graph_.kernels[graph_.nodes[batch[0]].tag];
    std::array<Range, 3> arguments{};
    for (int i = 0; i < kernel.arity; ++i) arguments.at(i) = operand(batch, i);
    const auto rows = static_cast<Index>(batch.size());
    if (graph_.nodes[batch[0]].kind == Kind::kernel) return append_kernel(tape_, kernel, arguments, rows);
    return jet_rows_.emplace(append_jets(tape_, kernel, arguments, rows), rows).first->first;
  }

  [[nodiscard]] Index element_slot(Ref whole, Index number) const {
    const bool is_jet = graph_.nodes[whole].kind == Kind::jet;
    return slots_[whole] + number * (is_jet ? std::prev(jet_rows_.upper_bound(slots_[whole]))->second : 1);
  }

  Index append_sum_batch(Nodes batch) {
    std::vector<Index> ends;
    std::vector<double> coefficients;
    ends.reserve(batch.size());
    sources_.clear();
    for (const Ref sum : batch) {
      const double* given = graph_.coefficients(graph_.nodes[sum]);
      for (const Index position : term_order(sum)) {
        sources_.push_back(slot_of(graph_.operands(sum)[position]));
        coefficients.push_back(given == nullptr ? 1 : given[position]);
      }
      ends.push_back(static_cast<Index>(sources_.size()));
    }
    return append_sums(tape_, ends, sources_, coefficients);
  }

  Index append_large(Ref ref) {
    const LargeOperation& operation = *graph_.large_operations[graph_.nodes[ref].fields[2]];
    Outline outline = operation.outline();
    std::span<const Ref> elements = graph_.operands(ref);
    for (int i = 0; i < outline.arity; ++i) {
      Range& range = outline.operands.at(i);
      const std::size_t size = outline.sizes.at(i);
      if (range.constant) {
        const double* values = graph_.tape.at(range);
        range = tape_.take_data(size);
        std::copy_n(values, size, tape_.at(range));
      } else {
        range = side_by_side(elements.first(size));
        elements = elements.subspan(size);
      }
    }
    return operation.copy_to(tape_, outline.operands);
  }

  void append(Nodes batch) {
    const Kind kind = graph_.nodes[batch[0]].kind;
    if (kind == Kind::elementary) return number_from(append_elementary(batch), batch);
    if (kind == Kind::kernel || kind == Kind::jet) return number_from(append_kernels(batch), batch);
    if (kind == Kind::sum) return number_from(append_sum_batch(batch), batch);
    for (const Ref ref : batch) {
      const std::array<Ref, 3>& fields = graph_.nodes[ref].fields;
      if (kind == Kind::element) {
        slots_[ref] = element_slot(fields[0], fields[1]);
      } else if (kind == Kind::large) {
        slots_[ref] = append_large(ref);
      } else {
        slots_[ref] = graph_.resident_work[fields[2]]->append_to(tape_, side_by_side(graph_.operands(ref)).start);
      }
    }
  }

  void number_from(Index first_slot, Nodes batch) {
    for (const Ref ref : batch) slots_[ref] = first_slot++;
  }

  const Graph& graph_;
  Tape& tape_;
  std::vector<Index> slots_;  ///< By node: first its users that have no place yet, and then its slot.
  std::vector<Ref> order_;    ///< From the root.
  std::vector<std::size_t> batch_ends_{0};
  std::span<const std::uint8_t> stages_;
  std::size_t stage_ = 0;
  std::vector<std::vector<Ref>> waiting_;  ///< By stage, the nodes whose users all lie in later ones.
  std::map<Index, Index> jet_rows_;        ///< Of each batch of jets, by its first slot.
  std::vector<Index> positions_, sources_;
  std::vector<Ref> column_;
  std::vector<Entry> entries_;
};

}  // namespace

Index schedule(const Graph& graph, Tape& tape) { return Scheduler(graph, tape).run(); }

Stages schedule(const Graph& graph, std::span<const std::uint8_t> stages, std::size_t count, Tape& tape) {
  return Scheduler(graph, tape).run(stages, count);
}

}  // namespace admb
