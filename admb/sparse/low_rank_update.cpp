// The matrices here have a few rows or columns, so their products are plain loops, which Eigen calls lazy.
#include "admb/sparse/low_rank_update.hpp"

#include <cmath>

namespace admb {
namespace {

/// y += Q (M - I) Q' y
void transform_in_span(const Matrix& basis, const Matrix& transform, Vector& y) {
  const Vector within = basis.transpose().lazyProduct(y);
  const Vector change = transform.lazyProduct(within) - within;
  for (Eigen::Index k = 0; k < basis.cols(); ++k) y += change[k] * basis.col(k);
}

Matrix product_of(const Matrix& a, const Matrix& b) { return a.lazyProduct(b); }

}  // namespace

LowRankUpdate::LowRankUpdate(std::span<const Index> places, Index dense_rows, std::span<const Position> pattern)
    : size_(static_cast<Index>(places.size())), dense_rows_(dense_rows) {
  for (const auto [row, column] : pattern) {
    const Index extra = row - size_;
    if (column >= size_) {
      entries_.push_back({row, column - size_});
    } else {
      entries_.push_back({places[column], extra < dense_rows ? extra + dense_rows : extra - dense_rows});
    }
  }
}

/// By Gram and Schmidt's method, twice over.
void LowRankUpdate::orthonormalise() {
  constexpr double least_share = 1e-14;  // Of a column's length; less than that outside the others' span is rounding.
  const Eigen::Index count = basis_.cols();
  coordinates_.setZero(count, count);
  Eigen::Index kept = 0;
  for (Eigen::Index j = 0; j < count; ++j) {
    Vector column = basis_.col(j);
    const double length = column.norm();
    for (Eigen::Index step = 0; length != 0 && step < 2 * kept; ++step) {
      const double along = basis_.col(step % kept).dot(column);
      coordinates_(step % kept, j) += along;
      column -= along * basis_.col(step % kept);
    }
    const double rest = column.norm();
    if (std::isfinite(rest) && (rest <= least_share * length || kept == size_)) continue;
    coordinates_(kept, j) = rest;
    basis_.col(kept++) = column / rest;
  }
  basis_.conservativeResize(Eigen::NoChange, kept);
  coordinates_.conservativeResize(kept, Eigen::NoChange);
}

std::optional<Index> LowRankUpdate::factorise(const double* entries, const TriangularFactor& triangle,
                                              std::span<const Raise> raises) {
  constexpr double least_share = 1e-12;  // Of the terms of a pivot; a smaller one is rounding error.
  const Eigen::Index paired = 2 * Eigen::Index{dense_rows_};
  const Eigen::Index count = paired + std::ssize(raises);
  basis_.setZero(size_, count);
  middle_.setZero(count, count);
  for (Index k = 0; k < dense_rows_; ++k) middle_(k, k + dense_rows_) = middle_(k + dense_rows_, k) = 1;
  for (const auto [row, column] : entries_) {
    if (row < size_) {
      basis_(row, column) = *entries++;
    } else {
      middle_(row - size_, column) = middle_(column, row - size_) = *entries++;
    }
  }
  for (Eigen::Index k = paired; const Raise raise : raises) {
    basis_(raise.row, k) = 1;
    middle_(k, k) = -raise.amount;
    ++k;
  }
  for (Eigen::Index k = 0; k < count; ++k) triangle.solve_forward({basis_.col(k).data(), size_});
  orthonormalise();

  const Matrix change = product_of(product_of(coordinates_, middle_), coordinates_.transpose());
  root_.setZero(rank(), rank());
  root_inverse_.setIdentity(rank(), rank());
  for (Eigen::Index i = 0; i < rank(); ++i) {
    for (Eigen::Index j = 0; j < i; ++j) {
      root_(i, j) = (change(i, j) - root_.row(i).head(j).dot(root_.row(j).head(j))) / root_(j, j);
      root_inverse_.row(i) -= root_(i, j) * root_inverse_.row(j);
    }
    const double square = 1 + change(i, i) - root_.row(i).squaredNorm();
    if (!(square > least_share * (1 + std::fabs(change(i, i))) && square < HUGE_VAL)) {
      Vector direction = product_of(basis_, root_inverse_.row(i).transpose());
      triangle.solve_backward(numbers_of(direction));
      Eigen::Index largest = 0;
      if (direction.allFinite()) direction.cwiseAbs().maxCoeff(&largest);
      clear();
      return static_cast<Index>(largest);
    }
    root_(i, i) = std::sqrt(square);
    root_inverse_.row(i) /= root_(i, i);
  }
  return std::nullopt;
}

void LowRankUpdate::solve_forward(Vector& y) const {
  if (rank() > 0) transform_in_span(basis_, root_inverse_, y);
}

void LowRankUpdate::solve_backward(Vector& y) const {
  if (rank() > 0) transform_in_span(basis_, root_inverse_.transpose(), y);
}

void LowRankUpdate::multiply_transposed(Vector& y) const {
  if (rank() > 0) transform_in_span(basis_, root_.transpose(), y);
}

void LowRankUpdate::invert(const TriangularFactor& triangle) {
  if (dense_rows_ == 0) return;
  Matrix solved = basis_;
  for (Eigen::Index k = 0; k < rank(); ++k) triangle.solve_backward({solved.col(k).data(), size_});
  coloured_ = solved.transpose();
  weighted_ = product_of(product_of(root_inverse_.transpose(), root_inverse_), coloured_) - coloured_;
}

/// With A for the whole, those in U are 2 A^-1 U C, and those in C are U' A^-1 U. A^-1 U is P N^-T N^-1 R.
Vector LowRankUpdate::entry_slopes() const {
  if (dense_rows_ == 0) return {};
  const Matrix halfway = product_of(root_inverse_, coordinates_);
  const Matrix in_middle = product_of(halfway.transpose(), halfway);
  const Matrix in_columns = product_of(root_inverse_.transpose(), product_of(halfway, middle_));
  Vector slopes(std::ssize(entries_));
  for (double* slope = slopes.data(); const auto [row, column] : entries_) {
    if (row < size_) {
      *slope++ = 2 * coloured_.col(row).dot(in_columns.col(column));
    } else {
      *slope++ = (row - size_ == column ? 1 : 2) * in_middle(row - size_, column);
    }
  }
  return slopes;
}

}  // namespace admb
