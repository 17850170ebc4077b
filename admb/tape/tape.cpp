#include "admb/tape/tape.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>

#include "admb/base/error.hpp"
#include "admb/base/platform.hpp"
#include "admb/simd/threads.hpp"
#include "admb/tape/cell_lanes.hpp"

namespace admb {
namespace {

constexpr std::size_t padding = 8;

template <class T>
void resize(T*& items, std::size_t count) {
  const std::size_t bytes = (count + padding) * sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer.
  void* moved = std::realloc(static_cast<void*>(items), bytes);
  if (moved == nullptr) throw std::bad_alloc();
  items = static_cast<T*>(moved);
  platform::prefer_large_pages(moved, bytes);
}

}  // namespace

constinit thread_local Tape tape;

template <class T>
void Store<T>::grow(std::size_t needed) {
  const std::size_t wanted = std::max({needed + needed / 4, 2 * capacity, std::size_t{1024}});
  resize(items, wanted);
  capacity = wanted;
}
template struct Store<double>;
template struct Store<Index>;
template struct Store<GuardPlace>;
template struct Store<const LargeOperation*>;

void Tape::too_long() {
  throw Error("one evaluation needs more than 4,294,967,040 values, the most that a tape holds");
}

void note_read(Cell variable) {
  has_read_value = true;
  tape.note_read(variable);
}

void note_read(const Cell* variables, std::size_t n) {
  has_read_value = true;
  for (std::size_t i = 0; i < n && tape.is_recording(); ++i) tape.note_read(variables[i]);
}

void Tape::rewind() {
  static std::atomic<std::uint64_t> threads = 0;
  constexpr int bits_a_thread = 50;
  if (unpaused_base_ == no_base) unpaused_base_ = (++threads % 4096 + 1) << bits_a_thread;
  base_ = unpaused_base_ += slots_;
  slots_ = data_.size = lists_.size = large_.size = reads_.size = guards_.size = 0;
  scratch_in_use_ = scattered_terms_ = 0;
  for (Store<double>& block : std::span(scratch_.items, scratch_.size)) block.size = 0;
  next_entry_ = entries_;
  kernel_time_ = 0;
  const Index dummy = take_slots(1);
  values_[dummy] = 0;
}

void Tape::release() {
  for (Store<double>& block : std::span(scratch_.items, scratch_.size)) std::free(block.items);
  for (void* block :
       std::initializer_list<void*>{values_, entries_, data_.items, adjoints_.items, lists_.items, reads_.items,
                                    guards_.items, static_cast<void*>(large_.items), scratch_.items}) {
    std::free(block);
  }
  const std::uint64_t next_base = unpaused_base_ == no_base ? no_base : unpaused_base_ + slots_;
  *this = Tape();
  unpaused_base_ = next_base;
}

void Tape::pause(bool paused) { base_ = paused || slots_ == 0 ? no_base : unpaused_base_; }

Cell Tape::input(double value) {
  if (slots_ == 0) rewind();
  const Index slot = take_slots(1);
  values_[slot] = value;
  return base_ == no_base ? Cell{value, 0} : cell(slot);
}

void Tape::grow(std::size_t n) {
  if (alarm_ != nullptr && slots_ + n > alarm_slot_) std::exchange(alarm_, nullptr)();
  if (slots_ + n > capacity_) {
    if (slots_ + n > most_slots) too_long();
    const std::size_t wanted = std::clamp<std::size_t>(2 * (slots_ + n), 4096, most_slots);
    const std::ptrdiff_t used = next_entry_ - entries_;
    resize(values_, wanted);
    resize(entries_, wanted);
    next_entry_ = entries_ + used;
    capacity_ = wanted;
  }
  slot_limit_ = alarm_ == nullptr ? capacity_ : std::min<std::size_t>(capacity_, alarm_slot_);
}

void Tape::set_alarm(Index slot, void (*alarm)()) {
  alarm_slot_ = slot;
  alarm_ = alarm;
  slot_limit_ = 0;
}

Index Tape::gather(Cell* cells, std::size_t n) {
  if (lists_.size + n > most_slots) too_long();
  const Index first = take_slots(n);
  Index* sources = lists_.room(n);
  double* values = values_ + first;
  const std::uint64_t base = base_;
  for (std::size_t i = 0; i < n; ++i) {
    const std::uint64_t source = cells[i].slot - base;
    sources[i] = source < most_slots ? static_cast<Index>(source) : 0;
    values[i] = cells[i].value;
    cells[i].slot = base + first + i;
  }
  append({Op::gather, 0, static_cast<Index>(n), first, static_cast<Index>(lists_.size), 0});
  lists_.size += n;
  return first;
}

Index Tape::append_gather(std::span<const Index> sources) {
  if (lists_.size + sources.size() > most_slots) too_long();
  const Index first = take_slots(sources.size());
  std::ranges::copy(sources, lists_.room(sources.size()));
  append({Op::gather, 0, static_cast<Index>(sources.size()), first, static_cast<Index>(lists_.size), 0});
  lists_.size += sources.size();
  return first;
}

Range Tape::capture(const Operand& operand, std::size_t n) {
  if (operand.cells != nullptr) return capture_cells(operand.cells, n);
  if (operand.numbers == nullptr) return capture(operand.scalar);
  const Range range = take_data(n);
  double* to = data_.items + range.start;
  if (n < tile_rows) {
    std::copy_n(operand.numbers, n, to);
  } else {
    for_each_tile(
        n, [&](std::size_t first, std::size_t last) { refresh(to + first, operand.numbers + first, last - first); });
  }
  return range;
}

void refresh(double* copy, const double* original, std::size_t n) {
  if (std::memcmp(copy, original, n * sizeof(double)) != 0) std::memcpy(copy, original, n * sizeof(double));
}

Range Tape::capture_cells(Cell* cells, std::size_t n) {
  if (n > 0 && is_live(cells[0]) && cells[n - 1].slot == cells[0].slot + n - 1) {
    std::atomic<bool> in_place = true;
    const double* values = values_ + position(cells[0]);
    for_each_tile(n, [&](std::size_t first, std::size_t last) {
      if (!simd::lie_at(cells + first, last - first, cells[0].slot + first, values + first)) {
        in_place.store(false, std::memory_order_relaxed);
      }
    });
    if (in_place.load(std::memory_order_relaxed)) return {position(cells[0]), false, false};
  }
  if (std::any_of(cells, cells + n, [this](Cell cell) { return is_live(cell); }))
    return {gather(cells, n), false, false};
  const Range range = take_data(n);
  std::transform(cells, cells + n, at(range), [](Cell cell) { return cell.value; });
  return range;
}

void Tape::hand_out(Index first_slot, std::size_t n, Cell* cells) const {
  const double* values = values_ + first_slot;
  const std::uint64_t slot = base_ + first_slot;
  for_each_tile(n, [=](std::size_t first, std::size_t last) {
    for (std::size_t i = first; i < last; ++i) cells[i] = {values[i], slot + i};
  });
}

void hand_out_constants(const double* values, std::size_t n, Cell* cells) {
  for_each_tile(n, [=](std::size_t first, std::size_t last) {
    for (std::size_t i = first; i < last; ++i) cells[i] = {values[i], 0};
  });
}

double* Tape::scratch(std::size_t n) {
  constexpr std::size_t block_size = 1 << 15;
  for (;; ++scratch_in_use_) {
    if (scratch_in_use_ == scratch_.size) {
      *scratch_.room(1) = {};
      ++scratch_.size;
    }
    Store<double>& block = scratch_.items[scratch_in_use_];
    if (block.size == 0) block.room(std::max(n, block_size));  // Nothing points into it yet, so it may move.
    if (block.size + n <= block.capacity) return block.items + std::exchange(block.size, block.size + n);
  }
}

}  // namespace admb
