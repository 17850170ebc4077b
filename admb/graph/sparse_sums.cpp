#include "admb/graph/sparse_sums.hpp"

#include <algorithm>

#include "admb/simd/lane_sums.hpp"
#include "admb/simd/threads.hpp"
#include "admb/tape/linearisation.hpp"

namespace admb {
namespace {

/// Terms of one sum, which in a run lie in neighbouring slots.
struct Piece {
  Index sum, first, count;
  bool is_run;
};

struct SparseSums final : LargeOperation {
  void recompute(const Tape& tape) const override {
    double* values = tape.values();
    simd::with_best_instructions([&] {
      for (auto piece = pieces.begin(); piece != pieces.end();) {
        const Index sum = piece->sum;
        CompensatedSum total;
        for (; piece != pieces.end() && piece->sum == sum; ++piece) {
          const double* weights = &coefficients[piece->first];
          const Index* from = &slots[piece->first];
          double part = piece->is_run ? simd::dot(weights, values + *from, piece->count) : 0;
          for (Index i = 0; !piece->is_run && i < piece->count; ++i) part += weights[i] * values[from[i]];
          total.add(part);
        }
        values[result + sum] = total.value();
      }
    });
  }

  void reverse(const Tape& /*tape*/, double* adjoints) const override {
    simd::with_best_instructions([&] {
      for (const Piece piece : pieces) {
        const double weight = adjoints[result + piece.sum];
        if (weight == 0) continue;
        const double* weights = &coefficients[piece.first];
        const Index* to = &slots[piece.first];
        if (piece.is_run) simd::add_scaled(adjoints + *to, weight, weights, piece.count);
        for (Index i = 0; !piece.is_run && i < piece.count; ++i) adjoints[to[i]] += weight * weights[i];
      }
    });
  }

  bool linearise(const Tape& /*tape*/, Linearisation& graph) const override {
    for (std::size_t k = 0; k < pieces.size(); ++k) {
      for (Index i = pieces[k].first; i < pieces[k].first + pieces[k].count; ++i)
        graph.add_slope(graph.term({slots[i], false}, 0), coefficients[i]);
      if (k + 1 == pieces.size() || pieces[k + 1].sum != pieces[k].sum) graph.define(result + pieces[k].sum);
    }
    return true;
  }

  std::span<const Piece> pieces;
  std::span<const Index> slots;
  std::span<const double> coefficients;
  Index result = 0;
};

}  // namespace

Index append_sums(Tape& tape, std::span<const Index> ends, std::span<const Index> slots,
                  std::span<const double> coefficients) {
  constexpr Index shortest_run = 8;
  constexpr Index longest_piece = 128;  // Rounding errors are carried from piece to piece, but not within one.
  std::vector<Piece> pieces;
  for (Index sum = 0, first = 0; sum < ends.size(); ++sum) {
    while (first < ends[sum]) {
      Index count = 1;
      while (first + count < ends[sum] && count < longest_piece && slots[first + count] == slots[first] + count)
        ++count;
      Piece* last = pieces.empty() ? nullptr : &pieces.back();
      if (count < shortest_run && last != nullptr && last->sum == sum && !last->is_run && last->count < longest_piece) {
        last->count += count;
      } else {
        pieces.push_back({sum, first, count, count >= shortest_run});
      }
      first += count;
    }
  }
  SparseSums sums;
  sums.pieces = tape.keep<Piece>(pieces);
  sums.slots = tape.keep(slots);
  sums.coefficients = tape.keep(coefficients);
  sums.result = tape.take_slots(ends.size());
  tape.append_large(sums, sums.result, static_cast<Index>(ends.size()));
  return sums.result;
}

std::optional<SumTerms> sums_in(const LargeOperation& operation) {
  const auto* sums = dynamic_cast<const SparseSums*>(&operation);
  if (sums == nullptr) return std::nullopt;
  return SumTerms{sums, sums->slots, sums->coefficients};
}

std::vector<Index> SumTerms::ends(std::size_t count) const {
  std::vector<Index> found(count);
  for (const Piece piece : dynamic_cast<const SparseSums&>(*sums).pieces) found[piece.sum] = piece.first + piece.count;
  for (std::size_t i = 1; i < count; ++i) found[i] = std::max(found[i], found[i - 1]);  // An empty sum has no piece.
  return found;
}

}  // namespace admb
