// Solves, determinants and Cholesky factors, each one entry on the tape with a rule in matrix algebra. The second-order
// term of an implicitly defined result is that of its defining equation, times minus that equation's multiplier.
#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <algorithm>
#include <optional>

#include "admb/arrays/walk.hpp"
#include "admb/math/eigen_bridge.hpp"
#include "admb/math/linear_algebra.hpp"
#include "admb/math/scalar_factorisations.hpp"
#include "admb/tape/domain_fault.hpp"
#include "admb/tape/effects.hpp"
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

/// Appends an operation whose results are yet to be computed, and returns the first.
template <class Operation>
Index append(Tape& tape, Operation operation, std::size_t count) {
  operation.result = tape.take_slots(count);
  tape.append_large(operation, operation.result, static_cast<Index>(count));
  return operation.result;
}

/// Hands out `values` as the results of `operation`, or as constants.
template <class Operation>
void finish(bool varies, const Operation& operation, const RowMatrix& values, std::size_t data_before, Cell* result) {
  if (!varies) {
    hand_out_constants(values.data(), values.size(), result);
    return tape.drop_data(data_before);
  }
  const Index slot = append(tape, operation, values.size());
  std::copy_n(values.data(), values.size(), tape.values() + slot);
  tape.hand_out(slot, values.size(), result);
}

double* room_for_inverse(Tape& tape, Index n) { return tape.scratch(std::size_t{n} * n); }

/// Factorises A, and fills `inverse` unless it is null.
Eigen::PartialPivLU<RowMatrix> factorised(const double* a, Index n, double* inverse) {
  Eigen::PartialPivLU<RowMatrix> lu(ConstView(a, n, n));
  if (inverse != nullptr) View(inverse, n, n) = RowMatrix(lu.solve(RowMatrix::Identity(n, n)));
  return lu;
}

/// X with A X = B.
struct Solve final : LargeOperation {
  Solve(Range a, Range b, Index n, Index columns, double* inverse)
      : a(a), b(b), n(n), columns(columns), inverse(inverse) {}

  /// Nothing if A is singular.
  [[nodiscard]] std::optional<RowMatrix> solution(const Tape& tape) const {
    const auto lu = factorised(tape.at(a), n, inverse);
    if ((lu.matrixLU().diagonal().array() == 0).any()) return std::nullopt;
    return RowMatrix(lu.solve(ConstView(tape.at(b), n, columns)));
  }

  void recompute(const Tape& tape) const override {
    View(tape.values() + result, n, columns) = solution(tape).value_or(RowMatrix::Constant(n, columns, NAN));
  }

  [[nodiscard]] Outline outline() const override {
    return {Outline::Kind::other, 2, {a, b}, {std::size_t{n} * n, std::size_t{n} * columns}};
  }

  Index copy_to(Tape& other, std::span<const Range> operands) const override {
    return append(other, Solve(operands[0], operands[1], n, columns, room_for_inverse(other, n)),
                  std::size_t{n} * columns);
  }

  /// Minus the adjoint of B.
  [[nodiscard]] RowMatrix multiplier(const double* adjoints) const {
    RowMatrix product = RowMatrix::Zero(n, columns);
    multiply_add({n, n, columns, {inverse, true}, {adjoints + result}, product.data()});
    return -product;
  }

  void reverse(const Tape& tape, double* adjoints) const override {
    if (ConstView(adjoints + result, n, columns).isZero(0)) return;
    const RowMatrix weights = multiplier(adjoints);
    if (!b.constant) View(adjoints + b.start, n, columns) -= weights;
    if (!a.constant)
      multiply_add({n, columns, n, {weights.data()}, {tape.values() + result, true}, adjoints + a.start});
  }

  bool linearise(const Tape& tape, Linearisation& graph) const override {
    const TermMatrix da = graph.terms(a, n, n);
    const TermMatrix da_x =
        graph.product(columns, Coefficients::by_rows(tape.values() + result, columns).transposed(), da.transposed())
            .transposed();
    TermMatrix residual{n, columns, {}};
    for (Index i = 0; i < n * columns; ++i) {
      graph.add_slope(graph.term(b, i), 1);
      if (!a.constant) graph.add_slope(da_x.terms[i], -1);
      residual.terms.push_back(graph.finish());
    }
    const TermMatrix dx = graph.product(n, Coefficients::by_rows(inverse, n), residual);
    graph.define(result, dx);
    if (graph.wants_curvature()) graph.add_product_curvature(da, dx, kept(graph, multiplier(tape.adjoints())));
    return true;
  }

  Range a, b;
  Index n, columns;
  double* inverse;
  Index result = 0;
};

/// log |det(A + dA)| = log |det A| + tr(M) - tr(M M) / 2 + ..., with M = A^-1 dA.
struct LogDeterminant final : LargeOperation {
  LogDeterminant(Range a, Index n, double* inverse, int sign = 0) : a(a), n(n), inverse(inverse), sign(sign) {}

  [[nodiscard]] std::pair<double, int> value_and_sign(const Tape& tape) const {
    const auto lu = factorised(tape.at(a), n, inverse);
    const Eigen::ArrayXd pivots = lu.matrixLU().diagonal();
    return {pivots.abs().log().sum(),
            static_cast<int>(lu.permutationP().determinant()) * ((pivots < 0).count() % 2 == 0 ? 1 : -1)};
  }

  void recompute(const Tape& tape) const override {
    const auto [value, new_sign] = value_and_sign(tape);
    tape.values()[result] = new_sign == sign ? value : NAN;  // The model took the sign as a constant.
  }

  [[nodiscard]] Outline outline() const override { return {Outline::Kind::other, 1, {a}, {std::size_t{n} * n}}; }

  Index copy_to(Tape& other, std::span<const Range> operands) const override {
    return append(other, LogDeterminant(operands[0], n, room_for_inverse(other, n), sign), 1);
  }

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
  double* inverse;
  int sign;
  Index result = 0;
};

/// L with L L' = A. With P(M) the lower triangle of M with its diagonal halved, dL = L P(L^-1 dA L^-T) (Murray 2016).
struct Cholesky final : LargeOperation {
  Cholesky(Range a, Index n) : a(a), n(n) {}

  /// Nothing if A is not positive definite.
  [[nodiscard]] std::optional<RowMatrix> factor_of(const Tape& tape) const {
    const Eigen::LLT<RowMatrix> llt(ConstView(tape.at(a), n, n));
    if (llt.info() != Eigen::Success) return std::nullopt;
    return RowMatrix(llt.matrixL());
  }

  void recompute(const Tape& tape) const override {
    View(tape.values() + result, n, n) = factor_of(tape).value_or(RowMatrix::Constant(n, n, NAN));
  }

  [[nodiscard]] Outline outline() const override { return {Outline::Kind::other, 1, {a}, {std::size_t{n} * n}}; }

  Index copy_to(Tape& other, std::span<const Range> operands) const override {
    return append(other, Cholesky(operands[0], n), std::size_t{n} * n);
  }

  /// The adjoint of A, as a symmetric matrix.
  [[nodiscard]] RowMatrix symmetric_adjoint(const Tape& tape) const {
    const ConstView factor(tape.values() + result, n, n);
    const RowMatrix weights = ConstView(tape.adjoints() + result, n, n).triangularView<Eigen::Lower>();
    RowMatrix s = RowMatrix(factor.transpose() * weights).triangularView<Eigen::Lower>();
    s.diagonal() /= 2;
    factor.transpose().triangularView<Eigen::Upper>().solveInPlace(s);
    factor.triangularView<Eigen::Lower>().solveInPlace<Eigen::OnTheRight>(s);
    return (s + s.transpose()) / 2;
  }

  void reverse(const Tape& tape, double* adjoints) const override {
    if (ConstView(adjoints + result, n, n).isZero(0)) return;
    RowMatrix lower = symmetric_adjoint(tape).triangularView<Eigen::Lower>();
    lower.diagonal() /= 2;
    View(adjoints + a.start, n, n) += 2 * lower;
  }

  bool linearise(const Tape& tape, Linearisation& graph) const override {
    const ConstView factor(tape.values() + result, n, n);
    const Coefficients inverse = kept(graph, factor.triangularView<Eigen::Lower>().solve(RowMatrix::Identity(n, n)));
    TermMatrix m = graph.terms(a, n, n);
    for (Index i = 0; i < n * n; ++i) m.terms[i] = m(std::max(i / n, i % n), std::min(i / n, i % n));
    m = graph.product(n, inverse, graph.product(n, inverse, m).transposed());
    for (Index i = 0; i < n * n; ++i)
      m.terms[i] = i / n < i % n ? Term{} : Term{m.terms[i].node, i / n == i % n ? 0.5 : 1};
    const TermMatrix dl = graph.product(n, Coefficients::by_rows(factor.data(), n), m);
    graph.define(result, dl);
    if (graph.wants_curvature())
      graph.add_product_curvature(dl, dl.transposed(), kept(graph, -symmetric_adjoint(tape)));
    return true;
  }

  Range a;
  Index n, result = 0;
};

Range capture(const Value& x) {
  const Flat elements(x);
  return tape.capture(elements, elements.size());
}

bool has_effects(const Value& x) {
  const Flat elements(x);
  return depends_on_effects(elements, elements.size());
}

Cell* first_cell(const Storage& array, int rank) { return (rank == 1 ? array : rows_of(array)[0]).run<Cell>(); }

}  // namespace

void solve_into(const Value& a, const Value& b, Storage& result) {
  require_square("solve or inv", a.storage());
  const Storage& rows = a.storage();
  if (b.storage().indexmin() == rows.indexmin() &&
      b.storage().size() > rows.size()) {  // As in ADMB, the rest is spare.
    Storage part;
    part.view(b.storage(), b.rank() == 1 ? element_bytes(b.kind()) : sizeof(Storage), rows.indexmin(), rows.indexmax());
    return solve_into(a, {part, b.kind(), b.rank()}, result);
  }
  require_same_range("solve, over the rows of its two arguments,", a.storage(), b.storage());
  if (b.rank() == 2) require_rectangle("solve", b.storage());
  result.allocate_like(Kind::variable, b);
  const Index n = a.storage().size();
  const auto columns = static_cast<Index>(element_count(b) / n);
  if (has_effects(a)) return solve_singly(a, b, columns, first_cell(result, b.rank()));
  if (has_effects(b)) {
    dvar_matrix inverse;
    solve_into(a, identity_matrix(a.storage().indexmin(), a.storage().indexmax()), inverse);
    const auto size = static_cast<int>(n);
    return product_of(Flat(inverse), Flat(b), size, size, static_cast<int>(columns), first_cell(result, b.rank()));
  }
  const std::size_t data_before = tape.data_size();
  const Range left = capture(a);
  const Range right = capture(b);
  const bool varies = !left.constant || !right.constant;
  const Solve operation(left, right, n, columns, varies ? room_for_inverse(tape, n) : nullptr);
  const std::optional<RowMatrix> x = operation.solution(tape);
  if (!x) report_domain_fault("solve or inv: the matrix is singular");
  finish(varies, operation, x ? *x : RowMatrix::Constant(n, columns, NAN), data_before, first_cell(result, b.rank()));
}

dvariable log_determinant(const Value& a, int& sign) {
  require_square("det or ln_det", a.storage());
  if (has_effects(a)) return log_determinant_singly(a, sign);
  const Index n = a.storage().size();
  const std::size_t data_before = tape.data_size();
  const Range operand = capture(a);
  LogDeterminant operation(operand, n, operand.constant ? nullptr : room_for_inverse(tape, n));
  const auto [value, found_sign] = operation.value_and_sign(tape);
  sign = operation.sign = found_sign;
  Cell result{};
  finish(!operand.constant, operation, RowMatrix::Constant(1, 1, value), data_before, &result);
  // A guard keeps the operation in a replay even if the model uses the sign alone.
  guard_order(result, {HUGE_VAL, 0});
  return dvariable(result);
}

dvariable determinant(const dvar_matrix& a) {
  int sign = 0;
  const dvariable size = exp(log_determinant(a, sign));
  return sign * size;
}

dvar_matrix cholesky(const Value& a) {
  require_square("choleski_decomp", a.storage());
  if (has_effects(a)) return cholesky_singly(a);
  const Index n = a.storage().size();
  const std::size_t data_before = tape.data_size();
  const Range operand = capture(a);
  const Cholesky operation(operand, n);
  const std::optional<RowMatrix> lower = operation.factor_of(tape);
  if (!lower) report_domain_fault("choleski_decomp: the matrix is not positive definite");
  dvar_matrix result;
  result.allocate_like(Kind::variable, a);
  finish(!operand.constant, operation, lower ? *lower : RowMatrix::Constant(n, n, NAN), data_before,
         first_cell(result, 2));
  return result;
}

dvariable log_determinant_by_cholesky(const Value& a) {
  dvar_matrix lower = cholesky(a);
  lower.colshift(lower.rowmin());
  return 2.0 * sum(log(diagonal(lower)));
}

}  // namespace admb

dvar_vector solve(const dvar_matrix& a, const dvar_vector& b, const prevariable& log_det, const prevariable& sign) {
  int whole_sign = 0;
  log_det.cell() = ln_det(a, whole_sign).cell();
  sign.cell() = {static_cast<double>(whole_sign), 0};
  return solve(a, b);
}
