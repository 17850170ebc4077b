// The factorisation goes from the left, a panel at a time. Its reverse (Smith 1995) goes from the right, and with the
// right seeds gives the inverse on L's pattern. There an adjoint off the diagonal stands for one of its two entries.
#include "admb/sparse/sparse_cholesky.hpp"

#include <algorithm>
#include <cmath>

#include "admb/simd/dot_products.hpp"
#include "admb/simd/threads.hpp"

namespace admb {
namespace {

constexpr std::size_t strip = 48;  // Rows of a product that one thread takes at a time, and that stay in its cache.

/// A smaller panel costs more to copy into dense blocks than matrix products save.
bool is_worth_products(std::size_t width, std::size_t height) { return width >= 8 && height >= 16; }

void add_multiple(double* to, double factor, const double* from, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) to[i] += factor * from[i];
}

double dot(const double* a, const double* b, std::size_t count) {
  double total = 0;
  for (std::size_t i = 0; i < count; ++i) total += a[i] * b[i];
  return total;
}

/// Calls work(first, count) for each strip of `height` rows.
template <class Work>
void for_each_strip(std::size_t height, const Work& work) {
  constexpr std::size_t least_for_threads = 256;
  const auto one = [&](std::size_t i, int /*thread*/) { work(i * strip, std::min(strip, height - i * strip)); };
  const std::size_t count = (height + strip - 1) / strip;
  if (height >= least_for_threads) return run_in_parallel(count, one);
  for (std::size_t i = 0; i < count; ++i) one(i, 0);
}

}  // namespace

std::span<const Index> SparseCholesky::rows_below(Panel panel) const {
  return {rows_.data() + start_below(panel, 0), rows_.data() + starts_[panel.first + 1]};
}

/// Calls visit(a, b, place of L(rows[a], rows[b])) for a >= b. L has them all.
template <class Visit>
void SparseCholesky::for_each_pair(std::span<const Index> rows, const Visit& visit) const {
  for (std::size_t b = 0; b < rows.size(); ++b) {
    std::size_t place = starts_[rows[b]];
    const std::size_t end = starts_[rows[b] + 1];
    for (std::size_t a = b; a < rows.size(); ++a, ++place) {
      if (rows_[place] != rows[a]) {
        // No further on than in a dense column.
        const std::size_t last = std::min<std::size_t>(end - 1, place + (rows[a] - rows_[place]));
        place = rows_[last] == rows[a] ? last : std::lower_bound(&rows_[place], &rows_[last], rows[a]) - rows_.data();
      }
      visit(a, b, place);
    }
  }
}

void SparseCholesky::update_below(Panel panel) {
  const std::span<const Index> rows = rows_below(panel);
  const std::size_t height = rows.size();
  const std::size_t width = panel.width;
  if (!is_worth_products(width, height)) {
    for (Index k = 0; k < width; ++k) {
      const double* column = factor_.data() + start_below(panel, k);
      for_each_pair(rows,
                    [&](std::size_t a, std::size_t b, std::size_t place) { factor_[place] -= column[a] * column[b]; });
    }
    return;
  }
  by_rows_.resize(height * width);
  for (Index k = 0; k < width; ++k) {
    for (std::size_t a = 0; a < height; ++a) by_rows_[a * width + k] = factor_[start_below(panel, k) + a];
  }
  square_.assign(height * height, 0.0);
  for_each_strip(height, [&](std::size_t b, std::size_t count) {
    add_dot_products(1, {&by_rows_[b * width], count, width}, {&by_rows_[b * width], height - b, width}, width,
                     &square_[b * height + b], height);
  });
  for_each_pair(rows,
                [&](std::size_t a, std::size_t b, std::size_t place) { factor_[place] -= square_[b * height + a]; });
}

std::vector<Index> SparseCholesky::factorise(const Vector& entries, const Vector& shift) {
  constexpr double least_share = 1e-14;  // Of its diagonal entry; a smaller pivot is rounding error.
  if (fill() > entry_places_.size()) std::ranges::fill(factor_, 0.0);
  for (Eigen::Index k = 0; k < entries.size(); ++k) factor_[entry_places_[k]] = entries[k];
  for (Eigen::Index row = 0; row < shift.size(); ++row) factor_[starts_[places_[row]]] += shift[row];
  std::vector<double> floors(size_);
  for (Index j = 0; j < size_; ++j) floors[j] = least_share * std::fabs(factor_[starts_[j]]);

  bool has_failed = false;
  for (const Panel panel : panels_) {
    for (Index j = panel.first, end = j + panel.width; j < end; ++j) {
      double* column = &factor_[starts_[j]];
      const std::size_t length = starts_[j + 1] - starts_[j];
      if (!(*column > floors[j] && *column < HUGE_VAL)) {
        has_failed = true;
        floors[j] = -1;
        std::fill_n(column, length, 0.0);
        *column = 1;
      }
      *column = std::sqrt(*column);
      const double inverse = 1 / *column;
      for (std::size_t i = 1; i < length; ++i) column[i] *= inverse;
      for (Index k = 1; j + k < end; ++k) add_multiple(&factor_[starts_[j + k]], -column[k], column + k, length - k);
    }
    update_below(panel);
  }
  std::vector<Index> failures;
  for (Index row = 0; has_failed && row < size_; ++row) {
    if (floors[places_[row]] < 0) failures.push_back(row);
  }
  return failures;
}

Vector SparseCholesky::permuted(const Vector& b) const {
  Vector y(size_);
  for (Index row = 0; row < size_; ++row) y[places_[row]] = b[row];
  return y;
}

Vector SparseCholesky::unpermuted(const Vector& y) const {
  return Vector::NullaryExpr(size_, [&](Eigen::Index row) { return y[places_[row]]; });
}

Vector SparseCholesky::solved_forward(const Vector& b) const {
  Vector y = permuted(b);
  for (Index j = 0; j < size_; ++j) {
    const double share = y[j] *= 1 / factor_[starts_[j]];
    for (std::size_t k = starts_[j] + 1; k < starts_[j + 1]; ++k) y[rows_[k]] -= share * factor_[k];
  }
  return y;
}

Vector SparseCholesky::solved_backward(Vector y) const {
  for (Index j = size_; j-- > 0;) {
    double rest = y[j];
    for (std::size_t k = starts_[j] + 1; k < starts_[j + 1]; ++k) rest -= factor_[k] * y[rows_[k]];
    y[j] = rest * (1 / factor_[starts_[j]]);
  }
  return unpermuted(y);
}

Vector SparseCholesky::solve(const Vector& b) const { return solved_backward(solved_forward(b)); }

Vector SparseCholesky::colour(const Vector& z) const { return solved_backward(permuted(z)); }

Vector SparseCholesky::colour_transposed(const Vector& b) const { return unpermuted(solved_forward(b)); }

Vector SparseCholesky::whiten(const Vector& x) const {
  Vector y = permuted(x);
  for (Index j = 0; j < size_; ++j) {
    y[j] *= factor_[starts_[j]];
    for (std::size_t k = starts_[j] + 1; k < starts_[j + 1]; ++k) y[j] += factor_[k] * y[rows_[k]];
  }
  return unpermuted(y);
}

void SparseCholesky::seed_log_pivots(const Vector& weights) {
  adjoints_.assign(fill(), 0.0);
  for (Index row = 0; row < size_; ++row) adjoints_[starts_[places_[row]]] = weights[row] / pivot(row);
}

void SparseCholesky::seed_coloured(const Vector& coloured, const Vector& slopes) {
  const Vector left = permuted(coloured);
  const Vector right = solved_forward(slopes);
  for (Index j = 0; j < size_; ++j) {
    for (std::size_t k = starts_[j]; k < starts_[j + 1]; ++k) adjoints_[k] -= left[rows_[k]] * right[j];
  }
}

/// The reverse of update_below().
void SparseCholesky::pull_from_below(Panel panel) {
  const std::span<const Index> rows = rows_below(panel);
  const std::size_t height = rows.size();
  const std::size_t width = panel.width;
  if (!is_worth_products(width, height)) {
    for (Index k = 0; k < width; ++k) {
      const double* column = factor_.data() + start_below(panel, k);
      double* to = adjoints_.data() + start_below(panel, k);
      for_each_pair(rows, [&](std::size_t a, std::size_t b, std::size_t place) {
        to[a] -= 2 * adjoints_[place] * column[b];
        if (a != b) to[b] -= 2 * adjoints_[place] * column[a];
      });
    }
    return;
  }
  square_.resize(height * height);
  for_each_pair(rows, [&](std::size_t a, std::size_t b, std::size_t place) {
    square_[b * height + a] = square_[a * height + b] = adjoints_[place];
  });
  by_rows_.assign(2 * width * height, 0.0);
  double* const products = &by_rows_[width * height];
  for (Index k = 0; k < width; ++k) std::copy_n(&factor_[start_below(panel, k)], height, &by_rows_[k * height]);
  for_each_strip(height, [&](std::size_t a, std::size_t count) {
    add_dot_products(1, {by_rows_.data(), width, height}, {&square_[a * height], count, height}, height, products + a,
                     height);
  });
  for (Index k = 0; k < width; ++k) add_multiple(&adjoints_[start_below(panel, k)], -2, products + k * height, height);
}

void SparseCholesky::pull_within(Panel panel) {
  for (Index end = panel.first + panel.width, j = end; j-- > panel.first;) {
    const double* column = &factor_[starts_[j]];
    double* to = &adjoints_[starts_[j]];
    const std::size_t length = starts_[j + 1] - starts_[j];
    for (Index k = 1; j + k < end; ++k) {
      const double* later = &adjoints_[starts_[j + k]];
      to[k] -= 2 * dot(later, column + k, length - k);
      add_multiple(to + k + 1, -2 * column[k], later + 1, length - k - 1);
    }
    const double half_inverse = 0.5 / *column;
    *to -= 2 * half_inverse * dot(to + 1, column + 1, length - 1);
    for (std::size_t i = 0; i < length; ++i) to[i] *= half_inverse;
  }
}

void SparseCholesky::pass_back() {
  for (auto panel = panels_.rbegin(); panel != panels_.rend(); ++panel) {
    pull_from_below(*panel);
    pull_within(*panel);
  }
}

Vector SparseCholesky::entry_slopes() {
  pass_back();
  return Vector::NullaryExpr(std::ssize(entry_places_), [&](Eigen::Index k) {
    const Index place = entry_places_[k];
    return (starts_[rows_[place]] == place ? 1 : 2) * adjoints_[place];
  });
}

void SparseCholesky::invert() {
  seed_log_pivots(Vector::Constant(size_, 2));
  pass_back();
}

Vector SparseCholesky::inverse_entries() {
  invert();
  return Vector::NullaryExpr(std::ssize(entry_places_), [&](Eigen::Index k) { return adjoints_[entry_places_[k]]; });
}

double SparseCholesky::inverse_form(std::span<const Index> rows, std::span<const double> a) const {
  constexpr std::size_t most_for_pairs = 64;  // For more rows, a solve is faster than looking up each pair.
  double total = 0;
  bool is_known = rows.size() <= most_for_pairs;
  for (std::size_t i = 0; is_known && i < rows.size(); ++i) {
    for (std::size_t j = 0; is_known && j <= i; ++j) {
      const auto [column, row] = std::minmax(places_[rows[i]], places_[rows[j]]);
      const std::size_t place = find(row, column);
      is_known = place < starts_[column + 1] && rows_[place] == row;
      if (is_known) total += (i == j ? 1 : 2) * a[i] * a[j] * adjoints_[place];
    }
  }
  if (is_known) return total;
  Vector whole = Vector::Zero(size_);
  for (std::size_t i = 0; i < rows.size(); ++i) whole[rows[i]] = a[i];
  return solved_forward(whole).squaredNorm();
}

}  // namespace admb
