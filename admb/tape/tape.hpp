#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

#include "admb/tape/cell.hpp"

namespace admb {

/// A slot's position within one recording. Position 0 is a dummy that stands for any constant in a gather.
using Index = std::uint32_t;

/// One recorded operation. A scalar one (count 0) finds both operands in the tape's values, where constants get slots
/// of their own. A vector one works on `count` neighbouring slots, and finds a constant operand in the tape's data.
struct Entry {
  static constexpr std::uint8_t left_constant = 1, right_constant = 2, left_shared = 4, right_shared = 8;

  Op op;
  std::uint8_t form;
  Index count;
  Index result;
  Index left;  ///< For a gather, where its sources start in the tape's lists; for a large operation, its number.
  Index right;
};

/// An operand once the tape holds it.
struct Range {
  Index start = 0;
  bool constant = true;  ///< It lies in the tape's data, not in its values.
  bool shared = false;   ///< It is one value for every element.
};

/// Where a comparison of variables was recorded.
struct GuardPlace {
  Index entry;
  std::uint32_t line;  ///< Of the template.
};

class Linearisation;
class ScatteredSums;
class Tape;

[[nodiscard]] constexpr bool is_guard(Op op) { return op >= Op::below && op <= Op::unequal; }
[[nodiscard]] constexpr bool is_reduction(Op op) { return op == Op::sum || op == Op::dot; }
/// These two are for an elementary operation or a reduction.
[[nodiscard]] constexpr bool is_unary(Op op) { return op < Op::add || op == Op::sum; }
[[nodiscard]] constexpr int arity_of(Op op) { return is_unary(op) ? 1 : 2; }

[[nodiscard]] constexpr Index result_count(const Entry& entry) {
  return entry.count == 0 || is_reduction(entry.op) ? 1 : entry.count;
}

/// What a large operation reads, and what it is.
struct Outline {
  enum class Kind : std::uint8_t {
    opaque,  ///< It cannot be copied to another tape.
    kernel_rows,
    kernel_sum,
    product,
    sums,  ///< Its operands are the terms of `sums`.
    other
  };

  Kind kind = Kind::opaque;
  int arity = 0;
  std::array<Range, 3> operands{};
  std::array<std::size_t, 3> sizes{};
  /// With its type, these tell it from any other on the same operands: a product's rows, inner size and columns.
  std::array<Index, 3> shape{};
  const Kernel* kernel = nullptr;
  const ScatteredSums* sums = nullptr;
};

/// An operation too large or too particular for an opcode. It lives in the tape's memory and is never destroyed.
class LargeOperation {
 public:
  /// Adds to the operands' adjoints what the results' adjoints imply.
  virtual void reverse(const Tape& tape, double* adjoints) const = 0;
  /// Adds the operation's first and second derivatives to `graph`. Returns false if it knows only the first.
  virtual bool linearise(const Tape& tape, Linearisation& graph) const = 0;

  // For replay.

  [[nodiscard]] virtual Outline outline() const { return {}; }
  /// Appends the same operation on other operands, not yet computed, and returns its first result. Kernels have
  /// append_kernel() instead.
  virtual Index copy_to(Tape& /*other*/, std::span<const Range> /*operands*/) const { return 0; }
  /// Computes the results from what the operands now hold; they are NaN if the operation is no longer the same one.
  virtual void recompute(const Tape& /*tape*/) const {}

 protected:
  ~LargeOperation() = default;
};

/// An array that grows by itself, keeps its memory, and may be read a SIMD vector past its end.
template <class T>
struct Store {
  T* items = nullptr;
  std::size_t size = 0;
  std::size_t capacity = 0;

  /// Makes room for n more items, and returns the first without adding it.
  T* room(std::size_t n) {
    if (size + n > capacity) [[unlikely]]
      grow(size + n);
    return items + size;
  }
  void grow(std::size_t needed);
};

/// The operations of one evaluation, in the order in which they ran. Each thread has its own.
class Tape {
 public:
  /// Turns every recorded variable into a constant, but keeps the memory, so the next evaluation need not allocate.
  void rewind();
  /// Rewinds, and gives the memory back.
  void release();

  /// A new variable that depends on nothing.
  [[nodiscard]] Cell input(double value);

  /// Computes every entry again from the values of the inputs. Only for a tape that was built for replay, whose gathers
  /// name a slot for every element.
  void recompute() const { recompute(entries()); }
  void recompute(std::span<const Entry> part) const;

  /// Finds d(output)/d(slot) for every slot; read them with adjoint().
  void differentiate(Cell output);
  /// The same in steps, for several outputs: clear the adjoints, seed them through adjoints(), and pass them back.
  void clear_adjoints();
  void pass_back(std::span<const Entry> part) const;
  [[nodiscard]] double adjoint(Cell variable) const { return is_live(variable) ? adjoints()[position(variable)] : 0; }

  /// While paused, every variable is a constant.
  void pause(bool paused);
  [[nodiscard]] bool is_recording() const { return base_ != no_base; }

  /// The first slot, among those that `output` depends on, to hold a value that is not finite; 0 if there is none.
  [[nodiscard]] Index first_non_finite(Cell output) const;
  /// After differentiate(), the last result whose finite adjoint gave an operand one that is not; 0 if there is none.
  [[nodiscard]] Index last_with_infinite_slope() const;
  /// Has the next recording call `alarm` as it fills `slot`.
  void set_alarm(Index slot, void (*alarm)());

  // What operations use to record themselves.

  [[nodiscard]] bool is_live(Cell x) const { return x.slot - base_ < most_slots; }
  [[nodiscard]] Index position(Cell x) const { return static_cast<Index>(x.slot - base_); }
  [[nodiscard]] Cell cell(Index slot) const { return {values_[slot], base_ + slot}; }

  /// Takes n new slots. There is room for as many entries. Pointers into the values do not outlive this call.
  Index take_slots(std::size_t n) {
    if (!has_room(n)) [[unlikely]]
      grow(n);
    return take_room(n);
  }
  /// For scalars: whether there is room for n slots, how to make it, and how to take it.
  [[nodiscard]] bool has_room(std::size_t n) const { return slots_ + n <= slot_limit_; }
  void grow(std::size_t n);
  Index take_room(std::size_t n) { return static_cast<Index>(std::exchange(slots_, slots_ + n)); }
  void append(const Entry& entry) { *next_entry_++ = entry; }

  /// Whether the tape's value for a live variable is still its own; a model can overwrite it through value().
  [[nodiscard]] bool is_current(Cell x) const {
    return std::bit_cast<std::uint64_t>(values_[position(x)]) == std::bit_cast<std::uint64_t>(x.value);
  }
  /// The slot of a live variable, which is a new one if the model has overwritten its value.
  Index slot_of(Cell x) { return is_current(x) ? position(x) : gather(&x, 1); }
  /// Gives n variables new neighbouring slots, as copies of what they were.
  Index gather(Cell* cells, std::size_t n);
  /// Appends a gather from these slots, not yet computed.
  Index append_gather(std::span<const Index> sources);
  /// Puts n elements of an operand on the tape, unless they lie there already.
  Range capture(const Operand& operand, std::size_t n);
  /// The same for one value that stands for every element.
  Range capture(Cell single) {
    if (is_live(single)) return {slot_of(single), false, true};
    const Range range = take_data(1, true);
    *at(range) = single.value;
    return range;
  }
  /// Takes room for n constants, which the caller fills.
  Range take_data(std::size_t n, bool shared = false) {
    if (data_.size + n > most_slots) too_long();
    data_.room(n);
    return {static_cast<Index>(std::exchange(data_.size, data_.size + n)), true, shared};
  }
  /// Forgets the constants captured since data_size() was `size`.
  void drop_data(std::size_t size) { data_.size = size; }
  /// Room for n results that are constants, good until the next capture. Pointers into the data do not outlive it.
  [[nodiscard]] double* spare_data(std::size_t n) { return data_.room(n); }
  /// Makes `cells` the variables in n slots from `first`.
  void hand_out(Index first, std::size_t n, Cell* cells) const;

  /// Records an operation whose `count` results, at least one, start at `result`.
  template <class Operation>
  void append_large(const Operation& operation, Index result, Index count) {
    append_made(make<Operation>(operation), result, count);
  }
  /// The same in two steps, which spare a copy.
  template <class Operation, class... Arguments>
  Operation& make(const Arguments&... arguments) {
    static_assert(std::is_trivially_destructible_v<Operation>);
    return *new (scratch((sizeof(Operation) + 7) / 8)) Operation(arguments...);
  }
  void append_made(const LargeOperation& operation, Index result, Index count) {
    *large_.room(1) = &operation;
    append({Op::large, 0, count, result, static_cast<Index>(large_.size++), 0});
  }
  /// Notes that the last entry is a guard, from this line of the template.
  void note_guard(std::uint32_t line) {
    *guards_.room(1) = {static_cast<Index>(next_entry_ - entries_ - 1), line};
    ++guards_.size;
  }
  /// Notes that the model has read a variable's value. One that reads more often than it has slots is not followed.
  void note_read(Cell variable) {
    if (!is_live(variable) || reads_.size >= slots_) return;
    *reads_.room(1) = position(variable);
    ++reads_.size;
  }
  /// Adds a batch to kernel_time().
  void count_kernel_rows(std::size_t rows) {
    constexpr double time_a_batch = 220;  // To set it up and send it to a back end.
    constexpr double time_a_row = 30;     // Of a typical density, with its first partials.
    kernel_time_ += time_a_batch + time_a_row * static_cast<double>(rows);
  }
  /// Adds to scattered_terms().
  void count_scattered_terms(std::size_t terms) { scattered_terms_ += terms; }
  /// Memory for n doubles that stays in place until the next rewind.
  [[nodiscard]] double* scratch(std::size_t n);
  /// A copy that does the same.
  template <class T>
  [[nodiscard]] std::span<const T> keep(std::span<const T> items) {
    T* copy = reinterpret_cast<T*>(scratch((items.size_bytes() + 7) / 8));
    return {copy, std::uninitialized_copy(items.begin(), items.end(), copy)};
  }

  // What sweeps read.

  [[nodiscard]] std::span<const Entry> entries() const { return {entries_, next_entry_}; }
  [[nodiscard]] std::span<const GuardPlace> guards() const { return {guards_.items, guards_.size}; }
  /// The slots whose values the model has read.
  [[nodiscard]] std::span<const Index> reads() const { return {reads_.items, reads_.size}; }
  [[nodiscard]] std::size_t slot_count() const { return slots_; }
  [[nodiscard]] std::size_t data_size() const { return data_.size; }
  /// Roughly how many nanoseconds its kernels take.
  [[nodiscard]] double kernel_time() const { return kernel_time_; }
  /// Of all its ScatteredSums, which take no slots.
  [[nodiscard]] std::size_t scattered_terms() const { return scattered_terms_; }
  [[nodiscard]] std::uint64_t base() const { return base_; }
  [[nodiscard]] double* values() const { return values_; }
  [[nodiscard]] double* adjoints() const { return adjoints_.items; }
  [[nodiscard]] double* at(Range range) const { return (range.constant ? data_.items : values_) + range.start; }
  [[nodiscard]] const Index* sources(const Entry& gather) const { return lists_.items + gather.left; }
  [[nodiscard]] const LargeOperation& large(const Entry& entry) const { return *large_.items[entry.left]; }

 private:
  static constexpr std::uint64_t most_slots = 0xFFFFFF00;
  static constexpr std::uint64_t no_base = std::uint64_t{1} << 63U;  // No variable is within most_slots of it.

  [[noreturn]] static void too_long();
  Range capture_cells(Cell* cells, std::size_t n);

  std::uint64_t base_ = no_base;
  std::size_t slots_ = 0;
  std::size_t slot_limit_ = 0;  ///< The capacity, or less if an alarm is set.
  Entry* next_entry_ = nullptr;
  double* values_ = nullptr;

  Entry* entries_ = nullptr;
  std::size_t capacity_ = 0;
  std::uint64_t unpaused_base_ = no_base;
  Store<double> data_, adjoints_;
  Store<Index> lists_, reads_;
  Store<GuardPlace> guards_;
  Store<const LargeOperation*> large_;
  Store<Store<double>> scratch_;
  std::size_t scratch_in_use_ = 0;
  double kernel_time_ = 0;
  std::size_t scattered_terms_ = 0;
  Index alarm_slot_ = 0;
  void (*alarm_)() = nullptr;
};

extern constinit thread_local Tape tape;

/// A tape that gives its memory back when it goes.
struct OwnTape : Tape {
  OwnTape() = default;
  OwnTape(const OwnTape&) = delete;
  OwnTape& operator=(const OwnTape&) = delete;
  ~OwnTape() { release(); }
};

/// Copies large data to the tape. It is mostly still there from the last evaluation, and reading beats writing.
void refresh(double* copy, const double* original, std::size_t n);

void hand_out_constants(const double* values, std::size_t n, Cell* cells);

/// Computes a vector entry of an elementary operation.
void recompute_elements(const Entry& entry, const Tape& tape);

/// The reverse sweep of any entry but a scalar one.
void pass_array(const Entry& entry, const Tape& tape);

/// Appends a batch with one result a row, not yet computed, and returns its first result.
Index append_kernel(Tape& tape, const Kernel& kernel, std::span<const Range> arguments, Index rows);

[[nodiscard]] inline std::uint8_t form_of(Range left, Range right) {
  return (left.constant ? Entry::left_constant : 0) | (right.constant ? Entry::right_constant : 0) |
         (left.shared ? Entry::left_shared : 0) | (right.shared ? Entry::right_shared : 0);
}

/// The operands of an entry.
[[nodiscard]] inline Range left_of(const Entry& entry) {
  return {entry.left, (entry.form & Entry::left_constant) != 0, (entry.form & Entry::left_shared) != 0};
}
[[nodiscard]] inline Range right_of(const Entry& entry) {
  return {entry.right, (entry.form & Entry::right_constant) != 0, (entry.form & Entry::right_shared) != 0};
}

}  // namespace admb
