#pragma once

#include <cstddef>

namespace admb {

/// `count` runs of numbers, each `stride` after the one before.
struct Runs {
  const double* first;
  std::size_t count, stride;
};

/// result[i * stride + j] += weight * (run i of a) . (run j of b), over `length` elements: a matrix product, on one
/// thread.
void add_dot_products(double weight, Runs a, Runs b, std::size_t length, double* result, std::size_t stride);

}  // namespace admb
