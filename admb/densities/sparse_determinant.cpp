#include "admb/densities/sparse_determinant.hpp"

#include <algorithm>
#include <list>
#include <optional>

#include "admb/base/archive.hpp"
#include "admb/base/never_destroyed.hpp"
#include "admb/tape/linearisation.hpp"

namespace admb {
namespace {

std::string_view bytes_in(std::span<const Position> pattern) {
  return {reinterpret_cast<const char*>(pattern.data()), pattern.size_bytes()};
}

/// The factor for one pattern, with its results for the entries that it was last given.
class Determinants {
 public:
  Determinants(Index size, std::span<const Position> pattern)
      : pattern_(pattern.begin(), pattern.end()), factor_(size, pattern) {}

  /// The one for this pattern. An ordering costs more than a factorisation, so the last few are kept.
  static Determinants& of(Index size, std::span<const Position> pattern) {
    constexpr std::size_t most_kept = 16;
    thread_local auto& kept = never_destroyed<std::list<Determinants>>();
    const auto known =
        std::ranges::find(kept, bytes_in(pattern), [](const Determinants& each) { return bytes_in(each.pattern_); });
    if (known == kept.end()) {
      kept.emplace_front(size, pattern);
    } else {
      kept.splice(kept.begin(), kept, known);
    }
    if (kept.size() > most_kept) kept.pop_back();
    return kept.front();
  }

  double value_at(const double* entries) {
    const auto given = Vector::Map(entries, std::ssize(pattern_));
    if (entries_.size() > 0 && entries_ == given) return value_;
    entries_ = given;
    slopes_.reset();
    value_ = given.allFinite() && factor_.factorise(entries_, {}).empty() ? factor_.log_determinant() : NAN;
    return value_;
  }

  const Vector& slopes_at(const double* entries) {
    if (std::isnan(value_at(entries))) return slopes_.emplace(Vector::Constant(entries_.size(), NAN));
    if (slopes_) return *slopes_;
    Vector& slopes = slopes_.emplace(factor_.inverse_entries());
    for (Eigen::Index k = 0; k < slopes.size(); ++k) slopes[k] *= pattern_[k].row == pattern_[k].column ? 1 : 2;
    return slopes;
  }

 private:
  std::vector<Position> pattern_;
  SparseCholesky factor_;
  Vector entries_;
  double value_ = NAN;
  std::optional<Vector> slopes_;
};

struct SparseLogDeterminant final : LargeOperation {
  /// Appends a copy that takes these entries, not yet computed, and returns its result.
  Index append_to(Tape& tape, Range given) const {
    SparseLogDeterminant copy = *this;
    copy.entries = given;
    copy.pattern = tape.keep(pattern);
    copy.result = tape.take_slots(1);
    tape.append_large(copy, copy.result, 1);
    return copy.result;
  }

  [[nodiscard]] const Vector& slopes(const Tape& tape) const {
    return Determinants::of(size, pattern).slopes_at(tape.at(entries));
  }

  void recompute(const Tape& tape) const override {
    tape.values()[result] = Determinants::of(size, pattern).value_at(tape.at(entries));
  }

  void reverse(const Tape& tape, double* adjoints) const override {
    if (adjoints[result] != 0)
      Vector::Map(adjoints + entries.start, std::ssize(pattern)) += adjoints[result] * slopes(tape);
  }

  bool linearise(const Tape& tape, Linearisation& graph) const override {
    if (graph.wants_curvature()) return false;
    const Vector& by_entry = slopes(tape);
    for (Index k = 0; k < pattern.size(); ++k) graph.add_slope(graph.term(entries, k), by_entry[k]);
    graph.define(result);
    return true;
  }

  [[nodiscard]] Outline outline() const override {
    return {Outline::Kind::other,
            1,
            {entries},
            {pattern.size()},
            {size, static_cast<Index>(pattern_hash), static_cast<Index>(pattern_hash >> 32U)}};
  }

  Index copy_to(Tape& other, std::span<const Range> operands) const override { return append_to(other, operands[0]); }

  Index size = 0;
  std::span<const Position> pattern;
  std::uint64_t pattern_hash = 0;
  Range entries;
  Index result = 0;
};

}  // namespace

Cell sparse_log_determinant(Index size, std::span<const Position> pattern, std::span<Cell> entries) {
  const std::size_t data_before = tape.data_size();
  const Range captured = tape.capture(entries.data(), entries.size());
  const double value = Determinants::of(size, pattern).value_at(tape.at(captured));
  if (captured.constant) {
    tape.drop_data(data_before);
    return {value, 0};
  }
  SparseLogDeterminant operation;
  operation.size = size;
  operation.pattern = pattern;
  operation.pattern_hash = checksum(bytes_in(pattern));
  const Index result = operation.append_to(tape, captured);
  tape.values()[result] = value;
  return tape.cell(result);
}

}  // namespace admb
