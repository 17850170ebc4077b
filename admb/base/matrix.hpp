#pragma once

#include <Eigen/Core>

namespace admb {

/// Plain numbers, indexed from 0, for the library's own algorithms. Models use the containers of arrays/.
using Vector = Eigen::VectorXd;
using Matrix = Eigen::MatrixXd;

}  // namespace admb
