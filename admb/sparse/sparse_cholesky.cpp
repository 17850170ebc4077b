#include "admb/sparse/sparse_cholesky.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace admb {
namespace {

constexpr double rounding_share = 1e-14;  // Of its diagonal entry; a smaller pivot is rounding error.

std::size_t count_within(Index size, std::span<const Position> pattern) {
  return std::ranges::partition_point(pattern, [&](Position entry) { return entry.row < size; }) - pattern.begin();
}

bool are_equal(const Vector& a, const Vector& b) { return a.size() == b.size() && a == b; }

}  // namespace

SparseCholesky::SparseCholesky(Index size, std::span<const Position> pattern, Index dense_rows, std::size_t most_fill)
    : size_(size),
      pattern_(std::make_shared<const std::vector<Position>>(pattern.begin(), pattern.end())),
      sparse_entries_(count_within(size, pattern)),
      triangle_(cheapest_factor(size, pattern_of_sparse(), most_fill)),
      update_(triangle_->places(), dense_rows, pattern.subspan(sparse_entries_)),
      triangle_pivots_(size) {}

std::vector<Index> SparseCholesky::factorise(const Vector& entries, const Vector& shift) {
  // The update cancels as many digits as a pivot of S has lost, so it is better to raise even a fairly small one.
  constexpr double comfortable_share = 1e-5;
  if (is_positive() && are_equal(entries, entries_) && are_equal(shift, shift_)) return {};
  ++factorisations_;
  entries_ = entries;
  shift_ = shift;
  if (dense_rows() == 0) {
    failures_ = factorise_sparse(shift, rounding_share);
  } else {
    failures_ = factorise_with_update(comfortable_share);
    if (!failures_.empty()) failures_ = factorise_with_update(rounding_share);
  }
  return failures_;
}

std::vector<Index> SparseCholesky::factorise_sparse(const Vector& shift, double least_share) {
  const Vector in_order = shift.size() > 0 ? permuted(shift) : Vector();
  triangle_->factorise(entries_.data(), numbers_of(in_order), least_share, numbers_of(triangle_pivots_));
  pivots_ = unpermuted(triangle_pivots_);
  std::vector<Index> failures;
  for (Index row = 0; row < size_; ++row) {
    if (pivots_[row] > 0) continue;
    failures.push_back(row);
    pivots_[row] = triangle_pivots_[triangle_->places()[row]] = 1;
  }
  return failures;
}

/// Where a pivot of S fails, its diagonal entry is raised, and the update takes that back. If A is positive definite,
/// that can be needed in about as many directions as the update has.
std::vector<Index> SparseCholesky::factorise_with_update(double least_share) {
  constexpr int most_rounds = 6;
  constexpr double growth = 10;
  const std::size_t most_raised = 4 * (std::size_t{dense_rows()} + 1);
  update_.clear();
  std::vector<Index> first_failures = factorise_sparse(shift_, least_share);
  std::vector<LowRankUpdate::Raise> raises;
  if (!first_failures.empty()) {
    const Vector given_shift = shift_.size() > 0 ? shift_ : Vector::Zero(size_);
    Vector diagonal = given_shift;
    for (Eigen::Index k = 0; const auto [row, column] : pattern_of_sparse()) {
      if (row == column) diagonal[row] += entries_[k];
      ++k;
    }
    Vector raised = Vector::Zero(size_);
    std::vector<Index> failures = first_failures;
    for (int round = 0; !failures.empty(); ++round) {
      for (const Index row : failures) {
        const double scale = diagonal[row] == 0 ? 1 : 2 * std::fabs(diagonal[row]);
        raised[row] = raised[row] > 0 ? growth * raised[row] : scale;
      }
      if (round == most_rounds || std::cmp_greater((raised.array() != 0).count(), most_raised)) return first_failures;
      failures = factorise_sparse(given_shift + raised, least_share);
    }
    for (Index row = 0; row < size_; ++row) {
      if (raised[row] > 0) raises.push_back({triangle_->places()[row], raised[row]});
    }
  }
  if (const std::optional<Index> place = update_.factorise(entries_.data() + sparse_entries_, *triangle_, raises))
    return {static_cast<Index>(std::ranges::find(triangle_->places(), *place) - triangle_->places().begin())};
  pivots_.head(update_.rank()).array() *= update_.pivots().array();
  return {};
}

double SparseCholesky::factorising_time() const {
  return triangle_->costs().factorising + dense_rows() * solving_time();
}

Vector SparseCholesky::permuted(const Vector& b) const {
  Vector y(size_);
  for (const double* each = b.data(); const Index place : triangle_->places()) y[place] = *each++;
  return y;
}

Vector SparseCholesky::unpermuted(const Vector& y) const {
  Vector b(size_);
  for (double* each = b.data(); const Index place : triangle_->places()) *each++ = y[place];
  return b;
}

Vector SparseCholesky::solved_forward(const Vector& b) const {
  Vector y = permuted(b);
  triangle_->solve_forward(numbers_of(y));
  update_.solve_forward(y);
  return y;
}

Vector SparseCholesky::solved_backward(Vector y) const {
  update_.solve_backward(y);
  triangle_->solve_backward(numbers_of(y));
  return unpermuted(y);
}

Vector SparseCholesky::solve(const Vector& b) const { return solved_backward(solved_forward(b)); }

Matrix SparseCholesky::solve_each(Matrix columns) const {
  constexpr Eigen::Index least_together = 6;
  const std::span<const Index> places = triangle_->places();
  Eigen::Index first = 0;
  std::vector<PanelRow> rows;
  while (dense_rows() == 0 && columns.cols() - first >= least_together) {
    const Eigen::Index count = std::min<Eigen::Index>(widest_panel, columns.cols() - first);
    rows.assign(size_, {});
    for (Index row = 0; row < size_; ++row) {
      for (Eigen::Index k = 0; k < count; ++k) rows[places[row]][k] = columns(row, first + k);
    }
    triangle_->solve_together(rows);
    for (Index row = 0; row < size_; ++row) {
      for (Eigen::Index k = 0; k < count; ++k) columns(row, first + k) = rows[places[row]][k];
    }
    first += count;
  }
  for (; first < columns.cols(); ++first) columns.col(first) = solve(columns.col(first));
  return columns;
}

Vector SparseCholesky::colour(const Vector& z) const { return solved_backward(permuted(z)); }

Vector SparseCholesky::colour_transposed(const Vector& b) const { return unpermuted(solved_forward(b)); }

Vector SparseCholesky::whiten(const Vector& x) const {
  Vector y = permuted(x);
  triangle_->multiply_transposed(numbers_of(y));
  update_.multiply_transposed(y);
  return unpermuted(y);
}

void SparseCholesky::seed_log_pivots(const Vector& weights) {
  if (dense_rows() > 0 && (weights.array() != weights[0]).any())
    throw std::logic_error("a factor with dense rows has no pivots to weigh apart");
  half_weight_ = size_ > 0 ? weights[0] / 2 : 0;
  diagonal_seeds_ = permuted(weights).cwiseQuotient(2 * triangle_pivots_);
  triangle_->clear_seeds();
}

void SparseCholesky::seed_coloured(const Vector& coloured, const Vector& slopes) {
  if (dense_rows() > 0) throw std::logic_error("a factor with dense rows has no derivative of colour()");
  const Vector left = permuted(-coloured / 2);
  const Vector right = solved_forward(slopes);
  triangle_->add_seeds(numbers_of(left), numbers_of(right));
}

void SparseCholesky::pass_back() {
  triangle_->pass_back(numbers_of(diagonal_seeds_));
  update_.invert(*triangle_);
}

Vector SparseCholesky::adjoints() {
  pass_back();
  Vector result(std::ssize(*pattern_));
  triangle_->read_adjoints(result.data());
  if (dense_rows() == 0) return result;
  const std::span<const Index> places = triangle_->places();
  for (double* each = result.data(); const auto [row, column] : pattern_of_sparse())
    *each++ += half_weight_ * update_.change_in_inverse(places[row], places[column]);
  return result;
}

Vector SparseCholesky::entry_slopes() {
  Vector slopes = adjoints();
  for (double* each = slopes.data(); const auto [row, column] : pattern_of_sparse()) *each++ *= row == column ? 1 : 2;
  slopes.tail(static_cast<Eigen::Index>(pattern_->size() - sparse_entries_)) = half_weight_ * update_.entry_slopes();
  return slopes;
}

Vector SparseCholesky::inverse_entries() {
  seed_log_pivots(Vector::Constant(size_, 2));
  return adjoints().head(static_cast<Eigen::Index>(sparse_entries_));
}

void SparseCholesky::invert() {
  seed_log_pivots(Vector::Constant(size_, 2));
  pass_back();
}

std::optional<double> SparseCholesky::inverse_at(Index row, Index column) const {
  const auto [low, high] = std::minmax(triangle_->places()[row], triangle_->places()[column]);
  std::optional<double> entry = triangle_->adjoint({high, low});
  if (entry && dense_rows() > 0) *entry += update_.change_in_inverse(high, low);
  return entry;
}

double SparseCholesky::inverse_form(std::span<const Index> rows, std::span<const double> a) const {
  constexpr double time_a_pair = 20;
  const auto count = static_cast<double>(rows.size());
  bool is_known = count * (count - 1) * time_a_pair <= solving_time();
  double total = 0;
  for (std::size_t i = 0; is_known && i < rows.size(); ++i) {
    for (std::size_t j = 0; is_known && j <= i; ++j) {
      const std::optional<double> entry = inverse_at(rows[i], rows[j]);
      is_known = entry.has_value();
      total += (i == j ? 1 : 2) * a[i] * a[j] * entry.value_or(0);
    }
  }
  if (is_known) return total;
  Vector whole = Vector::Zero(size_);
  for (std::size_t i = 0; i < rows.size(); ++i) whole[rows[i]] = a[i];
  return solved_forward(whole).squaredNorm();
}

std::optional<SparseCholesky> SparseCholesky::widened(std::vector<Position> more, std::size_t most_fill) const {
  const auto key = [](Position entry) { return std::pair(entry.row, entry.column); };
  std::ranges::sort(more, {}, key);
  const auto is_same = [&](Position a, Position b) { return key(a) == key(b); };
  more.erase(std::unique(more.begin(), more.end(), is_same), more.end());
  std::vector<Position> known(pattern_->begin(), pattern_->end());
  std::ranges::sort(known, {}, key);
  std::vector<Position> pattern;
  std::ranges::set_difference(more, known, std::back_inserter(pattern), {}, key, key);
  pattern.insert(pattern.end(), pattern_->begin(), pattern_->end());
  Vector entries = Vector::Zero(std::ssize(pattern));
  entries.tail(entries_.size()) = entries_;
  try {
    SparseCholesky wider(size_, pattern, dense_rows(), most_fill);
    if (wider.factorise(entries, shift_).empty()) return wider;
    return std::nullopt;
  } catch (const std::length_error&) {
    return std::nullopt;
  }
}

}  // namespace admb
