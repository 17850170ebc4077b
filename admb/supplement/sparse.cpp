#include "admb/supplement/sparse.hpp"

#include <fmt/format.h>

#include <Eigen/SparseCholesky>
#include <map>
#include <vector>

#include "admb/base/error.hpp"
#include "admb/math/elementary.hpp"
#include "admb/tape/domain_fault.hpp"

namespace {

using SparseMatrix = Eigen::SparseMatrix<double>;
using SparseFactor = Eigen::SimplicialLLT<SparseMatrix, Eigen::Upper>;

template <class T>
SparseMatrix upper_triangle(const admb::Triplets<T>& m) {
  std::vector<Eigen::Triplet<double>> elements;
  for (int k = m.indexmin(); k <= m.indexmax(); ++k) {
    if (min(m(1, k), m(2, k)) < 1 || max(m(1, k), m(2, k)) > m.get_n()) {
      throw admb::Error(
          fmt::format("element {} of a sparse matrix is placed at ({},{}), outside its {} rows and columns", k, m(1, k),
                      m(2, k), m.get_n()));
    }
    if (m(1, k) <= m(2, k)) elements.emplace_back(m(1, k) - 1, m(2, k) - 1, admb::Value(m(k)).cell().value);
  }
  SparseMatrix upper(m.get_n(), m.get_n());
  upper.setFromTriplets(elements.begin(), elements.end());
  return upper;
}

double not_positive_definite(const char* function) {
  admb::report_domain_fault(fmt::format("{}: the sparse matrix is not positive definite", function));
  return NAN;
}

}  // namespace

dmatrix make_dmatrix(const dcompressed_triplet& m) {
  dmatrix dense(1, m.get_n(), 1, m.get_m());
  for (int k = m.indexmin(); k <= m.indexmax(); ++k) dense(m(1, k), m(2, k)) += m(k);
  return dense;
}

double ln_det(const dcompressed_triplet& m) {
  const SparseFactor factor(upper_triangle(m));
  if (factor.info() != Eigen::Success) return not_positive_definite("ln_det");
  return 2 * factor.matrixL().nestedExpression().diagonal().array().log().sum();
}

/// Eigen chooses an order that keeps the factor sparse, and the elimination is recorded from single values.
dvariable ln_det(const dvar_compressed_triplet& m) {
  SparseFactor analysis;
  analysis.analyzePattern(upper_triangle(m));
  const auto& place_of = analysis.permutationP().indices();
  std::vector<std::map<int, dvariable>> rows(m.get_n());  // On and above the diagonal, in that order.
  for (int k = m.indexmin(); k <= m.indexmax(); ++k) {
    const int i = place_of[m(1, k) - 1];
    const int j = place_of[m(2, k) - 1];
    if (m(1, k) <= m(2, k)) rows[min(i, j)][max(i, j)] += m(k);
  }
  dvariable total;
  for (int k = 0; k < m.get_n(); ++k) {
    const dvariable pivot = rows[k][k];
    if (!(pivot.cell().value > 0)) return not_positive_definite("ln_det");
    total += log(pivot);
    for (auto i = std::next(rows[k].begin()); i != rows[k].end(); ++i) {
      const dvariable share = i->second / pivot;
      for (auto j = i; j != rows[k].end(); ++j) rows[i->first][j->first] -= share * j->second;
    }
    rows[k].clear();
  }
  return total;
}

dvector solve(const dcompressed_triplet& m, const dvector& b, const hs_symbolic& /*analysis*/, int& succeeded) {
  dvector x(1, m.get_n());
  admb::require_same_range("solve, over the rows of its two arguments,", x, b);
  const SparseFactor factor(upper_triangle(m));
  succeeded = factor.info() == Eigen::Success ? 1 : 0;
  if (succeeded != 0)
    Eigen::VectorXd::Map(x.begin(), x.size()) = factor.solve(Eigen::VectorXd::Map(b.begin(), b.size()));
  return x;
}

dvector solve(const dcompressed_triplet& m, const dvector& b, const hs_symbolic& analysis) {
  int succeeded = 0;
  dvector x = solve(m, b, analysis, succeeded);
  if (succeeded == 0) x = not_positive_definite("solve");
  return x;
}

dvector solve(const dcompressed_triplet& m, const dmatrix& dense, const dvector& b, const hs_symbolic& analysis) {
  for (int k = m.indexmin(); k <= m.indexmax(); ++k) m(k) = dense(m(1, k), m(2, k));
  return solve(m, b, analysis);
}
