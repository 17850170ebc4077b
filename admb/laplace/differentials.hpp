#pragma once

#include "admb/laplace/algebra.hpp"

namespace admb {

/// How the nodes behind some outputs move with the random effects. A node that moves with only one other is a multiple
/// of that one; the rest, and the effects, are *bases*, each with a sparse row of derivatives in the effects.
///
/// A few *long sums*, such as a mean of all effects, may be set apart. Sum number k then counts in the rows as one more
/// effect, with the number effects + k, and so keeps the rows of its users short.
class Differentials {
 public:
  struct Options {
    /// Otherwise a sum has no differential if only sums and the outputs use it: the long sum of an objective then costs
    /// nothing.
    bool follows_outputs = false;
    bool sets_sums_apart = false;
  };

  /// The graph's nodes must lie in order. Throws std::length_error if the rows are too long.
  Differentials(Algebra& algebra, std::span<const Ref> outputs, Options options);

  /// How many nodes the graph had.
  [[nodiscard]] Ref node_count() const { return static_cast<Ref>(roles_.size()); }
  [[nodiscard]] bool has_differential(Ref ref) const { return roles_[ref] >= Role::followed; }
  [[nodiscard]] bool is_curved(Ref ref) const { return roles_[ref] == Role::curved; }
  /// In its operands; none if the node does not vary or no output needs it.
  [[nodiscard]] std::span<const Slope> slopes(Ref ref) const { return part(slopes_, slope_starts_, ref); }
  /// The source is a base. Effect number i is base number i.
  [[nodiscard]] const Slope& differential(Ref ref) const { return differentials_[ref]; }
  /// With rising effects.
  [[nodiscard]] std::span<const Slope> row(Index base) const { return part(rows_, row_starts_, base); }
  /// The row of each long sum, which is in the effects alone.
  [[nodiscard]] const std::vector<std::vector<Slope>>& long_sums() const { return long_sums_; }

  /// Effects lie in one block if a differential links them. Blocks are numbered by their first effects.
  [[nodiscard]] Index block_of(Index base) const { return blocks_[base]; }
  [[nodiscard]] Index block_count() const { return block_count_; }

 private:
  enum class Role : std::uint8_t { unused, summed, followed, curved };

  static std::span<const Slope> part(const std::vector<Slope>& all, const std::vector<Index>& starts, Index i) {
    return {all.data() + starts[i], all.data() + starts[i + 1]};
  }

  [[nodiscard]] std::size_t shortest_long_sum() const;
  [[nodiscard]] std::vector<Ref> find_long_sums() const;
  void follow(Ref ref, bool may_be_long_sum);
  /// Replaces the last of `rows_`, from this entry on.
  void set_apart(std::size_t first);
  void number_blocks();

  Algebra& algebra_;
  std::vector<Role> roles_;
  std::vector<Slope> slopes_, differentials_, rows_, of_bases_;
  std::vector<Index> slope_starts_, row_starts_;
  std::vector<Index> blocks_;  ///< By base; at first an earlier base of the same block, or itself.
  std::vector<std::vector<Slope>> long_sums_;
  Index block_count_ = 0;
  Totals totals_{algebra_};
};

/// The most entries that the rows may have together, and a Hessian.
constexpr std::size_t most_sparse_entries = 100'000'000;

}  // namespace admb
