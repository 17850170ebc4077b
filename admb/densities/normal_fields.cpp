#include "admb/densities/normal_fields.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "admb/arrays/walk.hpp"
#include "admb/densities/arguments.hpp"
#include "admb/densities/autoregression.hpp"
#include "admb/densities/sparse_determinant.hpp"
#include "admb/math/density_watch.hpp"
#include "admb/math/linear_algebra.hpp"
#include "admb/tape/domain_fault.hpp"
#include "admb/tape/effects.hpp"

namespace admb {
namespace {

/// Indexed from 1.
dvar_matrix residuals_of(const Value& x, const Value& mean) {
  dvar_matrix residuals = rows_from_one("dmvnorm", "the value", x);
  if (mean.rank() == 2 && x.rank() == 2) {
    require_same_range("dmvnorm, for the mean,", x.storage(), mean.storage());
    require_same_range("dmvnorm, for the mean's rows,", first_row(x.storage()), first_row(mean.storage()));
    return residuals - rows_from_one("dmvnorm", "the mean", mean);
  }
  if (!residuals) return residuals;
  require_one_or_each("dmvnorm", "the mean", mean, x.rank() == 1 ? x.storage() : first_row(x.storage()));
  if (mean.rank() == 0) return residuals - dvariable(mean.cell());
  const dvar_vector each_row = variables_from_one(mean);
  for (dvar_vector& row : residuals) row -= each_row;
  return residuals;
}

/// The sum of r' covariance^-1 r over the rows.
dvariable squared_distances(const dvar_matrix& residuals, const dvar_matrix& covariance, const dvar_matrix& lower) {
  const Flat elements(covariance);
  if (!depends_on_effects(elements, elements.size())) {
    // With effects in the residuals, this uses the inverse, which is then their Hessian as it stands.
    const dvar_matrix columns = trans(residuals);
    return sum(elem_prod(columns, solve(covariance, columns)));
  }
  dvariable total;
  for (const dvar_vector& row : residuals) total += norm2(lower_triangular_solve(lower, row));
  return total;
}

/// A symmetric matrix by its lower triangle, column after column, with each place once.
struct LowerTriangle {
  std::vector<Position> pattern;
  std::vector<Cell> entries;
  std::optional<std::string> fault;

  explicit LowerTriangle(const SparseList& m) {
    std::vector<double> diagonal(m.rows);
    for (const SparseList::Element& each : m.elements) {
      if (each.row == each.column) diagonal[each.row - 1] += each.value.value;
    }
    for (int i = 1; i <= m.rows && !fault; ++i) {
      if (!(diagonal[i - 1] > 0))
        fault = broken_rule(fmt::format("the precision at ({0},{0})", i), diagonal[i - 1], "above 0");
    }
    const auto place = [](const SparseList::Element& each) {
      return std::pair(std::min(each.row, each.column), std::max(each.row, each.column));
    };
    std::vector<SparseList::Element> elements = m.elements;
    std::ranges::stable_sort(elements, {}, place);
    for (auto each = elements.begin(); each != elements.end() && !fault;) {
      const auto [column, row] = place(*each);
      Cell below{};
      double above = 0;
      for (; each != elements.end() && place(*each) == std::pair(column, row); ++each) {
        if (each->row >= each->column) below = apply<Op::add>(below, each->value);
        if (each->row <= each->column) above += each->value.value;
      }
      fault = fault_of_symmetry("the precision", row, column, below.value, above,
                                std::sqrt(diagonal[row - 1] * diagonal[column - 1]));
      if (fault && (below.value == 0 || above == 0))
        *fault += "\nhint: symmetric_from_triangle() completes a matrix that lists one triangle";
      pattern.push_back({static_cast<Index>(row - 1), static_cast<Index>(column - 1)});
      entries.push_back(below);
    }
  }

  /// x' M x, with one product of two variables for each column.
  [[nodiscard]] dvariable quadratic_form(const dvar_vector& x) const {
    const auto at = [&](Index i) { return prevariable(x.begin() + i); };
    dvariable total;
    for (std::size_t k = 0; k < pattern.size();) {
      const Index column = pattern[k].column;
      const dvariable own = dvariable(entries[k++]) * at(column);
      dvariable others;
      for (; k < pattern.size() && pattern[k].column == column; ++k)
        others += dvariable(entries[k]) * at(pattern[k].row);
      total += at(column) * (own + 2.0 * others);
    }
    return total;
  }
};

/// NaN unless it is positive definite.
dvariable log_determinant_of(const SparseList& precision, LowerTriangle& lower) {
  if (!depends_on_effects(lower.entries.data(), lower.entries.size()))
    return dvariable(sparse_log_determinant(precision.rows, lower.pattern, lower.entries));
  const DomainFaults in_other_words;
  return ln_det(precision.as<Cell>());
}

}  // namespace

template <class>
dvariable dmvnorm(const Value& x, const Value& mean, const Value& covariance) {
  const WatchedCall call(Family::multivariate_normal, {x, mean, covariance});
  const dvar_matrix residuals = residuals_of(call.datum(), mean);
  if (residuals.size_count() == 0) return 0.0;
  const int n = residuals.colsize();
  if (covariance.rank() != 2 || covariance.storage().size() != n || first_row(covariance.storage()).size() != n)
    throw Error(fmt::format("dmvnorm: for {0} values, the covariance must be a matrix of {0} rows and columns", n));

  const dvar_matrix symmetric = rows_from_one("dmvnorm", "the covariance", covariance);
  const int before_first = covariance.storage().indexmin() - 1;
  for (int i = 1; i <= n; ++i) {
    for (int j = 1; j < i; ++j) {
      const double size = std::sqrt(number_in(symmetric(i, i)) * number_in(symmetric(j, j)));
      if (const auto fault = fault_of_symmetry("the covariance", before_first + i, before_first + j,
                                               number_in(symmetric(i, j)), number_in(symmetric(j, i)), size))
        return outside_domain("dmvnorm", *fault);
      symmetric(j, i) = symmetric(i, j);
    }
  }
  const dvar_matrix lower = [&] {
    const DomainFaults in_other_words;
    return cholesky(symmetric);
  }();
  const dvariable log_volume = sum(log(diagonal(lower)));
  if (!std::isfinite(number_in(log_volume)))
    return outside_domain("dmvnorm", "the covariance is not positive definite");
  return call.give(
      normal_terms(squared_distances(residuals, symmetric, lower), residuals.size_count(), dvariable(1.0)) +
      residuals.rowsize() * log_volume);
}

template <class>
dvariable dar1(const Value& x, const Scalar& correlation, const Scalar& sd) {
  require_vector_or_matrix("dar1", "the series", x);
  for (const auto& fault : {fault_of_correlation(correlation), fault_of_deviation(sd)}) {
    if (fault) return outside_domain("dar1", *fault);
  }
  const Autoregression process(correlation);
  dvariable total;
  for_each_vector(x, [&](const Storage& row) {
    if (row.size() == 0) return;
    const dvar_vector innovations = process.innovations(variables_from_one({row, x.kind(), 1}));
    total += normal_terms(norm2(innovations), row.size(), sd) + process.log_volume(row.size());
  });
  return total;
}

template <class>
dvariable dar1(const Value& x, const Scalar& between_rows, const Scalar& between_columns, const Scalar& sd) {
  if (x.rank() != 2) throw Error("dar1: with two correlations, the first argument must be a matrix");
  const dvar_matrix field = rows_from_one("dar1", "the field", x);
  for (const auto& fault :
       {fault_of_correlation(between_rows, "the correlation between rows"),
        fault_of_correlation(between_columns, "the correlation between columns"), fault_of_deviation(sd)}) {
    if (fault) return outside_domain("dar1", *fault);
  }
  if (field.size_count() == 0) return 0.0;
  const Autoregression down(between_rows);
  down.to_innovations(field);
  return dar1(field, between_columns, sd) + field.colsize() * down.log_volume(field.rowsize());
}

template <class>
dvariable dgmrf(const Value& x, const SparseList& precision, const Scalar& between_rows) {
  const dvar_matrix fields = rows_from_one("dgmrf", "the field", x);
  if (fields.size_count() == 0) return 0.0;
  const int n = fields.colsize();
  if (precision.rows != n || precision.columns != n) {
    throw Error(fmt::format("dgmrf: {} has {} values, but the precision has {} rows and {} columns",
                            x.rank() == 1 ? "the field" : "each row of the field", n, precision.rows,
                            precision.columns));
  }
  LowerTriangle lower(precision);
  for (const auto& fault : {lower.fault, fault_of_correlation(between_rows, "the correlation between rows")}) {
    if (fault) return outside_domain("dgmrf", *fault);
  }
  const dvariable log_determinant = log_determinant_of(precision, lower);
  if (std::isnan(number_in(log_determinant))) return outside_domain("dgmrf", "the precision is not positive definite");

  const Autoregression down(between_rows);
  down.to_innovations(fields);
  dvariable squares;
  for (const dvar_vector& field : fields) squares += lower.quadratic_form(field);
  return normal_terms(squares, fields.size_count(), dvariable(1.0)) - 0.5 * fields.rowsize() * log_determinant +
         n * down.log_volume(fields.rowsize());
}

template dvariable dmvnorm(const Value&, const Value&, const Value&);
template dvariable dar1(const Value&, const Scalar&, const Scalar&);
template dvariable dar1(const Value&, const Scalar&, const Scalar&, const Scalar&);
template dvariable dgmrf(const Value&, const SparseList&, const Scalar&);

}  // namespace admb
