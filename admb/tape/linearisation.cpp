#include "admb/tape/linearisation.hpp"

#include <algorithm>

namespace admb {

TermMatrix TermMatrix::transposed() const {
  TermMatrix result{columns, rows, {}};
  result.terms.reserve(terms.size());
  for (Index j = 0; !terms.empty() && j < columns; ++j) {
    for (Index i = 0; i < rows; ++i) result.terms.push_back((*this)(i, j));
  }
  return result;
}

TermMatrix Linearisation::terms(Range operand, Index rows, Index columns) const {
  if (operand.constant) return {rows, columns, {}};
  const auto first = terms_.begin() + operand.start;
  return {rows, columns, {first, first + std::ptrdiff_t{rows} * columns}};
}

TermMatrix Linearisation::terms(Nodes nodes) {
  TermMatrix result{nodes.rows, nodes.columns, {}};
  for (Index i = 0; i < nodes.rows; ++i) {
    for (Index j = 0; j < nodes.columns; ++j) result.terms.push_back({nodes(i, j), 1});
  }
  return result;
}

TermMatrix Linearisation::product(Index rows, Coefficients coefficients, TermMatrix differentials) {
  if (differentials.terms.empty()) return {rows, differentials.columns, {}};
  const Nodes nodes = new_nodes(rows, differentials.columns);
  add_product(nodes, coefficients, std::move(differentials));
  return terms(nodes);
}

void Linearisation::define(Index first, Nodes nodes) {
  for (Index i = 0; i < nodes.rows; ++i) {
    for (Index j = 0; j < nodes.columns; ++j) terms_[first++] = {nodes(i, j), 1};
  }
}

void Linearisation::define(Index first, const TermMatrix& differentials) {
  std::ranges::copy(differentials.terms, terms_.begin() + first);
}

void Linearisation::add_product_curvature(const TermMatrix& a, const TermMatrix& b, Coefficients weights) {
  if (!wants_curvature_ || a.terms.empty() || b.terms.empty()) return;
  // Fold the weights into one side, so as to pair the elements of the smaller with what that gives.
  const bool pair_a = a.terms.size() < b.terms.size();
  const TermMatrix& paired = pair_a ? a : b;
  const TermMatrix folded =
      pair_a ? product(a.rows, weights, b.transposed()) : product(b.columns, weights.transposed(), a).transposed();
  for (std::size_t i = 0; i < paired.terms.size(); ++i) add_curvature(paired.terms[i], folded.terms[i], 1);
}

}  // namespace admb
