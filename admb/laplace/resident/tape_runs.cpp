#include "admb/laplace/resident/tape_runs.hpp"

#include <algorithm>

#include "admb/graph/sparse_sums.hpp"
#include "admb/tape/jet_batch.hpp"

namespace admb {
namespace {

using RunKind = TapeRuns::Run::Kind;

RunKind kind_of_entry(const Entry& entry, const Tape& tape) {
  if (entry.op < Op::sum) return RunKind::elementary;
  if (entry.op == Op::gather) return RunKind::gather;
  if (entry.op != Op::large) return RunKind::other;
  const LargeOperation& operation = tape.large(entry);
  if (sums_in(operation)) return RunKind::sums;
  if (jets_in(operation)) return RunKind::jets;
  return operation.outline().kind == Outline::Kind::kernel_rows ? RunKind::kernel : RunKind::other;
}

Outline outline_of_entry(const Entry& entry, const Tape& tape) {
  if (entry.op == Op::large) return jets_in(tape.large(entry)).value_or(tape.large(entry).outline());
  const std::size_t size = std::max<Index>(entry.count, 1);
  return {Outline::Kind::other, arity_of(entry.op), {left_of(entry), right_of(entry)}, {size, size}};
}

}  // namespace

TapeRuns::TapeRuns(const Tape& tape, const Stages& stages, Index parameters, Index effects, std::size_t least_size)
    : tape_(tape),
      least_size_(least_size),
      runs_{{RunKind::inputs, {}, 1, parameters, 0}, {RunKind::inputs, {}, 1 + parameters, effects, 1}},
      makers_(tape.slot_count(), no_maker) {
  for (std::size_t part = 0; part + 1 < stages.first_entries.size(); ++part) {
    for (std::size_t i = stages.first_entries[part]; i < stages.first_entries[part + 1]; ++i)
      add(tape.entries()[i], part);
  }
  for (Index number = 0; number < runs_.size(); ++number)
    std::fill_n(makers_.begin() + runs_[number].result, runs_[number].count, number);
  share_out(stages, ShortRuns::follow_operands);
  const auto runs_on_device = static_cast<std::size_t>(std::ranges::count_if(runs_, &Run::is_on_device));
  if (size_on_device_ < runs_on_device * least_size) share_out(stages, ShortRuns::stay_on_host);
}

void TapeRuns::share_out(const Stages& stages, ShortRuns rule) {
  crosses_.assign(tape_.slot_count(), false);
  size_on_device_ = 0;
  for (Run& run : runs_) {
    const std::size_t size = size_of(run);
    run.is_on_device = size >= least_size_ || (size > 0 && rule == ShortRuns::follow_operands && follows_operands(run));
    size_on_device_ += run.is_on_device ? size : 0;
    if (place(run)) continue;
    size_on_device_ = 0;
    return;
  }
  for (const Index output : stages.outputs) note_read_by_host(output);
}

/// The scheduler cuts one operation on many nodes into short entries wherever that spares it a gather. For a device
/// they are put together again.
bool TapeRuns::continues(const Run& run, const Entry& entry) const {
  if (run.kind != RunKind::elementary || entry.result != run.result + run.count) return false;
  const Entry& last = run.entries.back();
  if (entry.op != last.op || std::max(entry.count, last.count) >= least_size_) return false;
  const Outline before = outline_of_entry(last, tape_);
  const Outline outline = outline_of_entry(entry, tape_);
  for (int k = 0; k < outline.arity; ++k) {
    const Range operand = outline.operands.at(k);
    if (operand.constant != before.operands.at(k).constant) return false;
    if (!operand.constant && operand.start + (operand.shared ? 1 : outline.sizes.at(k)) > run.result) return false;
  }
  return true;
}

void TapeRuns::add(const Entry& entry, std::size_t part) {
  Run& last = runs_.back();
  if (last.part == part && continues(last, entry)) {
    last.entries = {last.entries.data(), last.entries.size() + 1};
    last.count += result_count(entry);
  } else {
    runs_.push_back({kind_of_entry(entry, tape_), {&entry, 1}, entry.result, result_count(entry), part});
  }
}

std::size_t TapeRuns::size_of(const Run& run) const {
  switch (run.kind) {
    case RunKind::elementary:
    case RunKind::kernel:
      return run.count;
    case RunKind::jets:
      return outline_of_entry(run.entries[0], tape_).shape[0];
    case RunKind::sums:
      return sums_in(tape_.large(run.entries[0])).value().slots.size();
    default:
      return 0;
  }
}

template <class Use>
bool TapeRuns::for_each_operand(const Run& run, const Use& use) const {
  for (const Entry& entry : run.entries) {
    if (run.kind == RunKind::gather) {
      std::ranges::for_each(std::span(tape_.sources(entry), entry.count), use);
    } else if (run.kind == RunKind::sums) {
      std::ranges::for_each(sums_in(tape_.large(entry)).value().slots, use);
    } else {
      const Outline outline = outline_of_entry(entry, tape_);
      if (outline.kind == Outline::Kind::opaque || outline.kind == Outline::Kind::sums) return false;
      for (int k = 0; k < outline.arity; ++k) {
        const Range operand = outline.operands.at(k);
        const std::size_t size = operand.shared ? 1 : outline.sizes.at(k);
        for (Index i = 0; !operand.constant && i < size; ++i) use(operand.start + i);
      }
    }
  }
  return true;
}

Index TapeRuns::origin(Index slot) const {
  while (makers_[slot] != no_maker && runs_[makers_[slot]].kind == RunKind::gather) {
    const Run& gather = runs_[makers_[slot]];
    slot = tape_.sources(gather.entries[0])[slot - gather.result];
  }
  return slot;
}

void TapeRuns::note_read_by_host(Index slot) {
  if (makers_[slot] == no_maker) return;
  Run& maker = runs_[makers_[slot]];
  if (maker.is_on_device) crosses_[slot] = true;
  if (!std::exchange(maker.is_needed, true)) for_each_operand(maker, [&](Index source) { note_read_by_host(source); });
}

bool TapeRuns::follows_operands(const Run& run) const {
  bool follows = run.part > 0;  // All of such a part depends on the effects.
  for_each_operand(run, [&](Index slot) {
    const std::optional<std::size_t> source = maker(origin(slot));
    follows = follows || (source && runs_[*source].is_on_device);
  });
  return follows;
}

bool TapeRuns::place(Run& run) {
  run.turn = 0;
  run.is_needed = run.kind != RunKind::gather;
  return for_each_operand(run, [&](Index slot) {
    if (run.is_on_device) slot = origin(slot);
    const Run* maker = makers_[slot] == no_maker ? nullptr : &runs_[makers_[slot]];
    const bool is_from_device = maker != nullptr && maker->is_on_device;
    if (run.is_on_device && !is_from_device) crosses_[slot] = true;
    if (!run.is_on_device && run.is_needed) note_read_by_host(slot);
    if (maker != nullptr && maker->part == run.part)
      run.turn = std::max(run.turn, maker->turn + (is_from_device && !run.is_on_device ? 1 : 0));
  });
}

}  // namespace admb
