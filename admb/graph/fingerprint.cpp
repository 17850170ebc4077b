#include "admb/graph/fingerprint.hpp"

#include <algorithm>
#include <typeinfo>

#include "admb/base/never_destroyed.hpp"
#include "admb/graph/graph.hpp"
#include "admb/graph/read_values.hpp"
#include "admb/tape/scattered_sums.hpp"

namespace admb {
namespace {

using Hash = std::uint64_t;

/// A variable times 0 is a constant whose sign follows the variable, so the two zeros count as one.
Hash bits(double x) { return x == 0 ? 0 : std::bit_cast<Hash>(x); }

Hash of_operation(Op op, Hash a, Hash b) { return combine(a + 0x632be59bd9b4e019U * static_cast<Hash>(op), b); }

/// Gives each slot a hash of how its value was made. That of a constant is its own bits.
class Hasher {
 public:
  Hasher(const Tape& tape, std::size_t inputs, const ReadValues* read_values)
      : tape_(tape), read_values_(read_values), hashes_(memory(tape.slot_count())) {
    std::transform(tape.values(), tape.values() + tape.slot_count(), hashes_,
                   bits);  // A slot that no entry fills is a constant.
    for (std::size_t i = 1; i <= inputs; ++i) hashes_[i] = combine(i, 1);
  }

  [[nodiscard]] Hash operator[](Index slot) const { return hashes_[slot]; }

  [[nodiscard]] bool has_read_values() const { return has_read_values_; }

  /// Returns the hash of the operands, without the operation.
  Hash add_scalar(const Entry& entry) {
    const Hash a = left_of(entry).constant ? of_constant(tape_.values()[entry.left]) : hashes_[entry.left];
    const Hash b = right_of(entry).constant ? of_constant(tape_.values()[entry.right]) : hashes_[entry.right];
    hashes_[entry.result] = of_operation(entry.op, a, b);
    return is_guard(entry.op) ? combine(a, b) : 0;
  }

  void add_vector(const Entry& entry) {
    const Range left = left_of(entry);
    const Range right = right_of(entry);
    Hash* to = &hashes_[entry.result];
    if (entry.op == Op::gather) {
      for (Index i = 0; i < entry.count; ++i) {
        const Index source = tape_.sources(entry)[i];
        const Hash value = bits(tape_.values()[entry.result + i]);
        // A value that the model overwrote agrees with no other recording.
        to[i] = source == 0                             ? of_constant(tape_.values()[entry.result + i])
                : value == bits(tape_.values()[source]) ? hashes_[source]
                                                        : combine(tape_.base(), i);
      }
    } else if (is_reduction(entry.op)) {
      *to = of_operation(entry.op, of_range(left, entry.count), entry.op == Op::dot ? of_range(right, entry.count) : 0);
    } else {
      for (Index i = 0; i < entry.count; ++i)
        to[i] = of_operation(entry.op, of_element(left, i), is_unary(entry.op) ? 0 : of_element(right, i));
    }
  }

  /// Returns false if the operation is opaque.
  bool add_large(const Entry& entry) {
    const LargeOperation& operation = tape_.large(entry);
    const Outline outline = operation.outline();
    if (outline.sums != nullptr) {
      for (Index i = 0; i < entry.count; ++i) hashes_[entry.result + i] = of_sum(*outline.sums, i);
      return true;
    }
    Hash hash = combine(reinterpret_cast<std::uintptr_t>(&typeid(operation)) + static_cast<Hash>(outline.kind),
                        reinterpret_cast<std::uintptr_t>(outline.kernel));
    hash = combine(hash + outline.shape[0], Hash{outline.shape[1]} << 32U | outline.shape[2]);
    const ReadValues* const followed = std::exchange(read_values_, outline.kernel == nullptr ? nullptr : read_values_);
    for (int i = 0; i < outline.arity; ++i) hash = combine(hash, of_range(outline.operands[i], outline.sizes[i]));
    read_values_ = followed;
    for (Index i = 0; i < entry.count; ++i) hashes_[entry.result + i] = combine(hash, i);
    return outline.kind != Outline::Kind::opaque;
  }

 private:
  static Hash* memory(std::size_t count) {
    thread_local auto& kept = never_destroyed<std::vector<Hash>>();  // Fresh pages would cost as much as the hashing.
    if (kept.size() < count) {
      kept.clear();
      reserve(kept, count);
      kept.resize(count);
    }
    return kept.data();
  }

  [[nodiscard]] Hash of_constant(double value) {
    const Index source = read_values_ == nullptr ? 0 : read_values_->source_of(value);
    if (source == 0) return bits(value);
    has_read_values_ = true;
    return of_operation(Op::detach, hashes_[source], 0);
  }

  [[nodiscard]] Hash of_element(Range range, std::size_t i) {
    if (range.shared) i = 0;
    return range.constant ? of_constant(tape_.at(range)[i]) : hashes_[range.start + i];
  }

  /// The order of the terms does not count.
  [[nodiscard]] Hash of_sum(const ScatteredSums& sums, Index i) const {
    Hash total = 0;
    for (const Index slot : sums.terms(i)) total += hashes_[slot];
    return of_operation(Op::large, total, bits(sums.offset(i)));
  }

  /// A sum, whose terms need not wait for one another.
  [[nodiscard]] Hash of_range(Range range, std::size_t count) {
    // A density of single values keeps its constants in slots.
    const bool is_in_slot = count == 1 && !range.constant && hashes_[range.start] == bits(*tape_.at(range));
    if (count == 1) return is_in_slot ? of_constant(*tape_.at(range)) : of_element(range, 0);
    Hash total = count;
    Hash place = 0;
    const auto add = [&](Hash element) {
      place += 0x9e3779b97f4a7c15U;
      total += combine(element + place, 0);
    };
    for (const double number : std::span(tape_.at(range), range.constant ? count : 0)) add(of_constant(number));
    for (std::size_t i = 0; !range.constant && i < count; ++i) add(hashes_[range.start + i]);
    return total;
  }

  const Tape& tape_;
  const ReadValues* read_values_;
  Hash* hashes_;
  bool has_read_values_ = false;
};

}  // namespace

Fingerprint::Fingerprint(const Tape& tape, std::size_t inputs, Cell output, const ReadValues* read_values) {
  Hasher hashes(tape, inputs, read_values);
  guards.reserve(tape.guards().size());
  for (const Entry& entry : tape.entries()) {
    if (entry.count == 0) {
      const Hash operands = hashes.add_scalar(entry);
      if (is_guard(entry.op)) guards.push_back({operands + (entry.op >= Op::equal ? 1 : 0), entry.op});
    } else if (entry.op != Op::large) {
      hashes.add_vector(entry);
    } else if (!hashes.add_large(entry)) {
      has_adjoint_code = true;
    }
  }
  has_read_values = hashes.has_read_values();
  const bool is_stale = tape.is_live(output) && !tape.is_current(output);
  hash = is_stale ? tape.base() : tape.is_live(output) ? hashes[tape.position(output)] : bits(output.value);
}

}  // namespace admb
