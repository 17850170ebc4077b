// Solves, determinants and Cholesky factors, each one entry on the tape with a rule in matrix algebra. The second-order
// term of an implicitly defined result is that of its defining equation, times minus that equation's multiplier.
#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <algorithm>

#include "admb/arrays/walk.hpp"
#include "admb/math/eigen_bridge.hpp"
#include "admb/math/linear_algebra.hpp"
#include "admb/tape/domain_fault.hpp"
#include "admb/tape/linearisation.hpp"
#include "admb/tape/product.hpp"
#include "admb/tape/tape.hpp"

namespace admb {
namespace {

using View = Eigen::Map<RowMatrix>;
using ConstView = Eigen::Map<const RowMatrix>;

Coefficients kept(Linearisation& graph, const RowMatrix& m) {
  return graph.keep(m.data(), static_cast<Index>(m.rows()), static_cast<Index>(m.cols()));
}

const double* on_tape(const RowMatrix& m) {
  double* copy = tape.scratch(m.size());
  std::copy_n(m.data(), m.size(), copy);
  return copy;
}

/// Hands out `values` as the results of the operation that make(first slot) returns, or as constants.
template <class Make>
void finish(bool varies, const RowMatrix& values, std::size_t data_before, Cell* result, const Make& make) {
  if (!varies) {
    hand_out_constants(values.data(), values.size(), result);
    return tape.drop_data(data_before);
  }
  const Index slot = tape.take_slots(values.size());
  std::copy_n(values.data(), values.size(), tape.values() + slot);
  tape.append_large(make(slot), slot, static_cast<Index>(values.size()));
  tape.hand_out(slot, values.size(), result);
}

/// X with A X = B.
struct Solve final : LargeOperation {
  Solve(Range a, Range b, Index n, Index columns, const double* inverse, Index x)
      : a(a), b(b), n(n), columns(columns), inverse(inverse), x(x) {}

  /// Minus the adjoint of B.
  [[nodiscard]] RowMatrix multiplier(const double* adjoints) const {
    RowMatrix result = RowMatrix::Zero(n, columns);
    multiply_add({n, n, columns, {inverse, true}, {adjoints + x}, result.data()});
    return -result;
  }

  void reverse(const Tape& tape, double* adjoints) const override {
    if (ConstView(adjoints + x, n, columns).isZero(0)) return;
    const RowMatrix weights = multiplier(adjoints);
    if (!b.constant) View(adjoints + b.start, n, columns) -= weights;
    if (!a.constant) multiply_add({n, columns, n, {weights.data()}, {tape.values() + x, true}, adjoints + a.start});
  }

  bool linearise(const Tape& tape, Linearisation& graph) const override {
    const TermMatrix da = graph.terms(a, n, n);
    const TermMatrix da_x =
        graph.product(columns, Coefficients::by_rows(tape.values() + x, columns).transposed(), da.transposed())
            .transposed();
    TermMatrix residual{n, columns, {}};
    for (Index i = 0; i < n * columns; ++i) {
      graph.add_slope(graph.term(b, i), 1);
      if (!a.constant) graph.add_slope(da_x.terms[i], -1);
      residual.terms.push_back(graph.finish());
    }
    const TermMatrix dx = graph.product(n, Coefficients::by_rows(inverse, n), residual);
    graph.define(x, dx);
    if (graph.wants_curvature()) graph.add_product_curvature(da, dx, kept(graph, multiplier(tape.adjoints())));
    return true;
  }

  Range a, b;
  Index n, columns;
  const double* inverse;
  Index x;
};

/// log |det(A + dA)| = log |det A| + tr(M) - tr(M M) / 2 + ..., with M = A^-1 dA.
struct LogDeterminant final : LargeOperation {
  LogDeterminant(Range a, Index n, const double* inverse, Index result)
      : a(a), n(n), inverse(inverse), result(result) {}

  void reverse(const Tape& /*tape*/, double* adjoints) const override {
    if (adjoints[result] != 0)
      View(adjoints + a.start, n, n) += adjoints[result] * ConstView(inverse, n, n).transpose();
  }

  bool linearise(const Tape& tape, Linearisation& graph) const override {
    for (Index i = 0; i < n * n; ++i) graph.add_slope(graph.term(a, i), inverse[i % n * n + i / n]);
    graph.define(result);
    if (!graph.wants_curvature()) return true;
    const TermMatrix m = graph.product(n, Coefficients::by_rows(inverse, n), graph.terms(a, n, n));
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j <= i; ++j)
        graph.add_curvature(m(i, j), m(j, i), -tape.adjoints()[result] * (i == j ? 0.5 : 1));
    }
    return true;
  }

  Range a;
  Index n;
  const double* inverse;
  Index result;
};

/// L with L L' = A. With P(M) the lower triangle of M with its diagonal halved, dL = L P(L^-1 dA L^-T) (Murray 2016).
struct Cholesky final : LargeOperation {
  Cholesky(Range a, Index n, Index l) : a(a), n(n), l(l) {}

  /// The adjoint of A, as a symmetric matrix.
  [[nodiscard]] RowMatrix symmetric_adjoint(const Tape& tape) const {
    const ConstView factor(tape.values() + l, n, n);
    const RowMatrix weights = ConstView(tape.adjoints() + l, n, n).triangularView<Eigen::Lower>();
    RowMatrix s = RowMatrix(factor.transpose() * weights).triangularView<Eigen::Lower>();
    s.diagonal() /= 2;
    factor.transpose().triangularView<Eigen::Upper>().solveInPlace(s);
    factor.triangularView<Eigen::Lower>().solveInPlace<Eigen::OnTheRight>(s);
    return (s + s.transpose()) / 2;
  }

  void reverse(const Tape& tape, double* adjoints) const override {
    if (ConstView(adjoints + l, n, n).isZero(0)) return;
    RowMatrix lower = symmetric_adjoint(tape).triangularView<Eigen::Lower>();
    lower.diagonal() /= 2;
    View(adjoints + a.start, n, n) += 2 * lower;
  }

  bool linearise(const Tape& tape, Linearisation& graph) const override {
    const ConstView factor(tape.values() + l, n, n);
    const Coefficients inverse = kept(graph, factor.triangularView<Eigen::Lower>().solve(RowMatrix::Identity(n, n)));
    TermMatrix m = graph.terms(a, n, n);
    for (Index i = 0; i < n * n; ++i) m.terms[i] = m(std::max(i / n, i % n), std::min(i / n, i % n));
    m = graph.product(n, inverse, graph.product(n, inverse, m).transposed());
    for (Index i = 0; i < n * n; ++i)
      m.terms[i] = i / n < i % n ? Term{} : Term{m.terms[i].node, i / n == i % n ? 0.5 : 1};
    const TermMatrix dl = graph.product(n, Coefficients::by_rows(factor.data(), n), m);
    graph.define(l, dl);
    if (graph.wants_curvature())
      graph.add_product_curvature(dl, dl.transposed(), kept(graph, -symmetric_adjoint(tape)));
    return true;
  }

  Range a;
  Index n, l;
};

Range capture(const Value& x) {
  const Flat elements(x);
  return tape.capture(elements, elements.size());
}

Cell* first_cell(const Storage& array, int rank) { return (rank == 1 ? array : rows_of(array)[0]).run<Cell>(); }

}  // namespace

void solve_into(const Value& a, const Value& b, Storage& result) {
  require_square("solve or inv", a.storage());
  require_same_range("solve, over the rows of its two arguments,", a.storage(), b.storage());
  if (b.rank() == 2) require_rectangle("solve", b.storage());
  result.allocate_like(Kind::variable, b);
  const Index n = a.storage().size();
  const auto columns = static_cast<Index>(element_count(b) / n);
  const std::size_t data_before = tape.data_size();
  const Range left = capture(a);
  const Range right = capture(b);
  const Eigen::PartialPivLU<RowMatrix> lu(ConstView(tape.at(left), n, n));
  RowMatrix x = lu.solve(ConstView(tape.at(right), n, columns));
  if ((lu.matrixLU().diagonal().array() == 0).any()) {
    report_domain_fault("solve or inv: the matrix is singular");
    x.fill(NAN);
  }
  finish(!left.constant || !right.constant, x, data_before, first_cell(result, b.rank()), [&](Index slot) {
    return Solve(left, right, n, columns, on_tape(lu.solve(RowMatrix::Identity(n, n))), slot);
  });
}

dvariable log_determinant(const Value& a, int& sign) {
  require_square("det or ln_det", a.storage());
  const Index n = a.storage().size();
  const std::size_t data_before = tape.data_size();
  const Range operand = capture(a);
  const Eigen::PartialPivLU<RowMatrix> lu(ConstView(tape.at(operand), n, n));
  const Eigen::ArrayXd pivots = lu.matrixLU().diagonal();
  sign = static_cast<int>(lu.permutationP().determinant()) * ((pivots < 0).count() % 2 == 0 ? 1 : -1);
  Cell result{};
  finish(!operand.constant, RowMatrix::Constant(1, 1, pivots.abs().log().sum()), data_before, &result,
         [&](Index slot) { return LogDeterminant(operand, n, on_tape(lu.solve(RowMatrix::Identity(n, n))), slot); });
  return dvariable(result);
}

dvariable determinant(const dvar_matrix& a) {
  int sign = 0;
  const dvariable size = exp(log_determinant(a, sign));
  return sign * size;
}

dvar_matrix cholesky(const Value& a) {
  require_square("choleski_decomp", a.storage());
  const Index n = a.storage().size();
  const std::size_t data_before = tape.data_size();
  const Range operand = capture(a);
  const Eigen::LLT<RowMatrix> llt(ConstView(tape.at(operand), n, n));
  RowMatrix lower = llt.matrixL();
  if (llt.info() != Eigen::Success) {
    report_domain_fault("choleski_decomp: the matrix is not positive definite");
    lower.fill(NAN);
  }
  dvar_matrix result;
  result.allocate_like(Kind::variable, a);
  finish(!operand.constant, lower, data_before, first_cell(result, 2),
         [&](Index slot) { return Cholesky(operand, n, slot); });
  return result;
}

}  // namespace admb

dvar_vector solve(const dvar_matrix& a, const dvar_vector& b, const prevariable& log_det, const prevariable& sign) {
  int whole_sign = 0;
  log_det.cell() = ln_det(a, whole_sign).cell();
  sign.cell() = {static_cast<double>(whole_sign), 0};
  return solve(a, b);
}
