#pragma once

#include <Eigen/Core>

#include "admb/arrays/array.hpp"

namespace admb {

using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

[[nodiscard]] inline RowMatrix to_eigen(const dmatrix& m) {
  RowMatrix result(m.rowsize(), m.colsize());
  for (int i = 0; i < m.rowsize(); ++i) result.row(i) = Eigen::RowVectorXd::Map(m.begin()[i].begin(), m.colsize());
  return result;
}

[[nodiscard]] inline dmatrix from_eigen(const Eigen::Ref<const RowMatrix>& m, int first_row, int first_column) {
  dmatrix result(first_row, first_row + m.rows() - 1, first_column, first_column + m.cols() - 1);
  for (int i = 0; i < m.rows(); ++i) Eigen::RowVectorXd::Map(result.begin()[i].begin(), m.cols()) = m.row(i);
  return result;
}

}  // namespace admb
