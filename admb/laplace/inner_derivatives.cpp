#include "admb/laplace/inner_derivatives.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "admb/laplace/differentials.hpp"

namespace admb {
namespace {

std::uint64_t key_of(Index a, Index b) { return std::uint64_t{std::min(a, b)} << 32U | std::max(a, b); }
Position position_of(std::uint64_t key) { return {static_cast<Index>(key), static_cast<Index>(key >> 32U)}; }

/// A reverse sweep on expressions, which leaves the terms of the blocks and the weights of the pairs of bases.
class ReverseSweep {
 public:
  ReverseSweep(Algebra& algebra, const Differentials& differentials, Ref objective)
      : algebra_(algebra), differentials_(differentials), last_shares_(differentials.node_count()) {
    reserve(shares_, 2 * std::size_t{differentials.node_count()});
    shares_.emplace_back(0, Scaled{});
    if (algebra.varies(objective)) add_share(objective, unit, true);
    for (Ref ref = differentials.node_count(); ref-- > algebra.graph().inputs;) {
      if (last_shares_[ref] == 0) continue;
      const Scaled weight = adjoint(ref);
      for (const Slope& slope : differentials.slopes(ref))
        add_share(slope.source, algebra.times(weight, slope.value()), !differentials.has_differential(ref));
      if (differentials.is_curved(ref) && !weight.is_zero()) add_curvature(ref, weight);
    }
    block_terms.reverse();
    pairs.reverse();
  }

  [[nodiscard]] Scaled adjoint(Ref ref) {
    terms_.clear();
    for (Index at = last_shares_[ref]; at != 0; at = shares_[at].source) terms_.push_back(shares_[at].value());
    return algebra_.sum(terms_);
  }

 private:
  /// The weight of an operand of the objective's own sum does not vary.
  void add_share(Ref ref, Scaled share, bool is_of_objective) {
    if (share.is_zero()) return;
    shares_.emplace_back(std::exchange(last_shares_[ref], checked(shares_.size())), share);
    if (is_of_objective && differentials_.has_differential(ref))
      block_terms.add(differentials_.block_of(differentials_.differential(ref).source), {ref, 1}, share);
  }

  void add_curvature(Ref ref, Scaled weight) {
    const std::span<const Slope> slopes = differentials_.slopes(ref);
    for (std::size_t j = 0; j < slopes.size(); ++j) {
      for (std::size_t i = 0; i <= j; ++i) {
        const Slope& a = differentials_.differential(slopes[i].source);
        const Slope& b = differentials_.differential(slopes[j].source);
        const Scaled curvature = algebra_.times(weight, algebra_.curvature(ref, slopes, i, j));
        if (curvature.is_zero()) continue;
        add_product(key_of(a.source, b.source), curvature * (i != j && a.source == b.source ? 2 : 1), a.value(),
                    b.value());
      }
    }
  }

  void add_product(std::uint64_t key, Scaled weight, Scaled a, Scaled b) {
    const Scaled both = algebra_.times(a, b);
    if (algebra_.varies(both.node)) {
      pairs.add(key, algebra_.times(weight, both));
    } else {
      pairs.add(key, weight, both);
    }
  }

  Algebra& algebra_;
  const Differentials& differentials_;
  std::vector<Index> last_shares_;  ///< By node.
  std::vector<Slope> shares_;       ///< Lists, in which a source is the share before.
  std::vector<Scaled> terms_;

 public:
  Totals block_terms{algebra_};
  /// A pair adds weight * (a b' + b a') to the Hessian, with the rows of its two bases; or weight * a a' if they are
  /// one.
  Totals pairs{algebra_};
};

// A matrix product has a node for each entry of its operands and its result. That pays only for enough pairs of rows
// that are long enough.
constexpr std::size_t least_wide = 12;
constexpr std::ptrdiff_t least_pairs_together = 4;

/// Turns pairs of bases into entries of the Hessian.
class Expansion {
 public:
  Expansion(Algebra& algebra, const Differentials& differentials) : algebra_(algebra), differentials_(differentials) {}

  void add(Position bases, Scaled weight) {
    const Pair pair{differentials_.row(bases.row), differentials_.row(bases.column), weight,
                    differentials_.block_of(bases.row)};
    if (std::min(pair.a.size(), pair.b.size()) >= least_wide) {
      wide_.push_back(pair);
    } else {
      add_singly(pair);
    }
  }

  /// Long rows over much the same effects go through a matrix product, which needs no node for each multiplication.
  [[nodiscard]] Totals& finish() {
    const auto kind = [](const Pair& pair) {
      return std::pair(pair.block, std::bit_width(pair.a.size() + pair.b.size()));
    };
    std::ranges::stable_sort(wide_, {}, kind);
    for (auto first = wide_.begin(), last = first; first != wide_.end(); first = last) {
      std::set<Index> effects;
      for (; last != wide_.end() && kind(*last) == kind(*first) && effects.size() <= first->a.size() + first->b.size();
           ++last) {
        for (const Slope& entry : last->a) effects.insert(entry.source);
        for (const Slope& entry : last->b) effects.insert(entry.source);
      }
      if (last - first >= least_pairs_together) {
        add_together({first, last}, {effects.begin(), effects.end()});
      } else {
        for (auto pair = first; pair != last; ++pair) add_singly(*pair);
      }
    }
    return entries_;
  }

 private:
  struct Pair {
    std::span<const Slope> a, b;
    Scaled weight;
    Index block;

    [[nodiscard]] bool is_square() const { return a.data() == b.data(); }
  };

  void make_room(std::size_t count) const {
    if (entries_.size() + count > most_sparse_entries) throw std::length_error("the Hessian is too large");
  }

  void add_singly(const Pair& pair) {
    make_room(pair.a.size() * pair.b.size() / 2);
    for (std::size_t i = 0; i < pair.a.size(); ++i) {
      const Slope& a = pair.a[i];
      const Scaled weighted = algebra_.varies(a.node) ? algebra_.times(pair.weight, a.value()) : Scaled{};
      for (const Slope& b : pair.is_square() ? pair.b.first(i + 1) : pair.b) {
        const double count = !pair.is_square() && a.source == b.source ? 2 : 1;
        if (weighted.is_zero()) {
          entries_.add(key_of(a.source, b.source), pair.weight * count, algebra_.times(a.value(), b.value()));
        } else {
          entries_.add(key_of(a.source, b.source), weighted * count, b.value());
        }
      }
    }
  }

  void add_together(std::span<const Pair> pairs, const std::vector<Index>& effects) {
    const std::size_t width = effects.size();
    make_room(width * (width + pairs.size()));
    const auto place_of = [&](const Slope& entry) {
      return std::ranges::lower_bound(effects, entry.source) - effects.begin();
    };
    std::vector<Ref> left(width * pairs.size(), algebra_.plain({}));
    std::vector<Ref> right = left;
    for (std::size_t k = 0; k < pairs.size(); ++k) {
      const Scaled weight = pairs[k].weight * (pairs[k].is_square() ? 0.5 : 1);
      for (const Slope& entry : pairs[k].a) left[place_of(entry) * pairs.size() + k] = algebra_.plain(entry.value());
      for (const Slope& entry : pairs[k].b)
        right[k * width + place_of(entry)] = algebra_.plain(algebra_.times(weight, entry.value()));
    }
    const std::vector<Ref> products = algebra_.product(left, right, static_cast<Index>(pairs.size()));
    for (std::size_t i = 0; i < width; ++i) {
      for (std::size_t j = 0; j < width; ++j)
        entries_.add(key_of(effects[i], effects[j]), {products[i * width + j], i == j ? 2.0 : 1.0});
    }
  }

  Algebra& algebra_;
  const Differentials& differentials_;
  std::vector<Pair> wide_;
  Totals entries_{algebra_};
};

}  // namespace

InnerDerivatives::InnerDerivatives(Algebra& algebra, Ref objective, bool sets_sums_apart) : hessian(algebra.effects()) {
  const Differentials differentials(algebra, {&objective, 1}, {.sets_sums_apart = sets_sums_apart});
  Expansion expansion(algebra, differentials);
  {
    ReverseSweep sweep(algebra, differentials, objective);
    for (Index effect = 0; effect < algebra.effects(); ++effect) {
      blocks.push_back(differentials.block_of(effect));
      gradient.push_back(sweep.adjoint(algebra.parameters() + effect));
      pattern.push_back({effect, effect});
    }
    block_terms.resize(differentials.block_count());
    sweep.block_terms.take([&](std::uint64_t block, Scaled term) { block_terms[block] = term; });
    sweep.pairs.take([&](std::uint64_t key, Scaled weight) {
      if (!weight.is_zero()) expansion.add(position_of(key), weight);
    });
  }
  const auto add_entry = [&](Position position, Scaled entry) {
    pattern.push_back(position);
    hessian.push_back(entry);
  };
  std::vector<std::pair<Position, Scaled>> in_long_sums;
  expansion.finish().take([&](std::uint64_t key, Scaled entry) {
    const Position position = position_of(key);
    if (position.row >= algebra.effects()) {
      in_long_sums.emplace_back(position, entry);
    } else if (position.row == position.column) {
      hessian[position.row] = entry;
    } else {
      add_entry(position, entry);
    }
  });
  for (const auto& [position, entry] : in_long_sums) add_entry(position, entry);
  dense_rows = static_cast<Index>(differentials.long_sums().size());
  for (Index k = 0; k < dense_rows; ++k) {
    for (const Slope& slope : differentials.long_sums()[k])
      add_entry({algebra.effects() + dense_rows + k, slope.source}, slope.value());
  }
}

}  // namespace admb
