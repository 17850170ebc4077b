#include "admb/simd/dot_products.hpp"

#include <algorithm>
#include <array>

#include "admb/simd/lanes.hpp"
#include "admb/simd/matrix_product.hpp"

namespace admb {
namespace {

using simd::Lanes;

/// Twelve sums and four operands fill the registers of AVX2.
constexpr std::size_t height = 3, width = 4;

/// The last run stands in for those past the end, whose sums are not stored.
void add_block(double weight, Runs a, Runs b, std::size_t length, double* result, std::size_t stride) {
  std::array<const double*, height> left{};
  std::array<const double*, width> right{};
  for (std::size_t i = 0; i < height; ++i) left[i] = a.first + std::min(i, a.count - 1) * a.stride;
  for (std::size_t j = 0; j < width; ++j) right[j] = b.first + std::min(j, b.count - 1) * b.stride;
  std::array<Lanes, height * width> sums;
#pragma GCC unroll 12
  for (Lanes& sum : sums) sum = 0.0;
  const std::size_t whole = length / 4 * 4;
  for (std::size_t k = 0; k < whole; k += 4) {
#pragma GCC unroll 12
    for (std::size_t m = 0; m < sums.size(); ++m)
      sums[m] += Lanes::load(left[m % height] + k) * Lanes::load(right[m / height] + k);
  }
#pragma GCC unroll 12
  for (std::size_t m = 0; m < sums.size(); ++m) {
    if (m % height >= a.count || m / height >= b.count) continue;
    double total = sums[m].sum();
    for (std::size_t k = whole; k < length; ++k) total += left[m % height][k] * right[m / height][k];
    result[m % height * stride + m / height] += weight * total;
  }
}

}  // namespace

void add_dot_products(double weight, Runs a, Runs b, std::size_t length, double* result, std::size_t stride) {
  constexpr std::size_t least_runs_to_copy = 48;  // With fewer, copying them for a product does not pay.
  if (std::min(a.count, b.count) >= least_runs_to_copy) {
    return add_matrix_product(weight, MatrixView::by_columns(b.first, b.stride).transposed(),
                              MatrixView::by_columns(a.first, a.stride), {b.count, length, a.count}, result, stride);
  }
  constexpr std::size_t longest = 512, most_runs = 48;  // So that this much of `a` stays in the cache.
  simd::with_best_instructions([=] {
    for (std::size_t k = 0; k < length; k += longest) {
      for (std::size_t top = 0; top < a.count; top += most_runs) {
        for (std::size_t j = 0; j < b.count; j += width) {
          for (std::size_t i = top; i < std::min(a.count, top + most_runs); i += height) {
            add_block(weight, {a.first + i * a.stride + k, a.count - i, a.stride},
                      {b.first + j * b.stride + k, b.count - j, b.stride}, std::min(longest, length - k),
                      result + i * stride + j, stride);
          }
        }
      }
    }
  });
}

}  // namespace admb
