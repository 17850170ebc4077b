#pragma once

#include "admb/laplace/algebra.hpp"
#include "admb/sparse/sparse_cholesky.hpp"

namespace admb {

/// An objective's derivatives in the random effects, written into its graph.
///
/// The Hessian is the sum, over the operations that are not linear in the effects, of adjoint * J' C J, where C holds
/// the operation's second partials and J the derivatives of its operands. So its pattern is found element by element,
/// however the model is written.
struct InnerDerivatives {
  /// Throws std::length_error if they are too large.
  InnerDerivatives(Algebra& algebra, Ref objective, bool sets_sums_apart);

  /// By effect. The objective is the sum of a term for each block, and one that has no effect in it.
  std::vector<Index> blocks;
  std::vector<Scaled> block_terms, gradient, hessian;
  /// Of the Hessian as SparseCholesky takes it, with a dense row for each long sum. The diagonal comes first.
  std::vector<Position> pattern;
  Index dense_rows = 0;
};

}  // namespace admb
