#include "admb/simd/matrix_product.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include "admb/base/never_destroyed.hpp"
#include "admb/simd/wide_lanes.hpp"

namespace admb {
namespace {

/// A piece of the left matrix, which stays in the second cache while all of the right one passes by.
constexpr std::size_t piece_rows = 96, piece_inner = 256;
struct alignas(64) Piece {
  std::array<double, piece_rows * piece_inner> elements;
};

/// The part of the result that is summed in registers: three vectors in each of a few columns.
template <class L>
struct ProductTile {
  static constexpr std::size_t vectors = 3;
  static constexpr std::size_t rows = vectors * L::count;
  static constexpr std::size_t columns = L::count == 8 ? 8 : 4;  // AVX-512 has twice as many registers.

  /// Copies `count` rows of `left`, column after column, with zeros for those that a tile has beyond them.
  ADMB_INLINE static void pack(MatrixView left, std::size_t count, std::size_t inner, double* to) {
    if (left.row_step == 1 && count == rows) {
      for (std::size_t k = 0; k < inner; ++k) {
#pragma GCC unroll 3
        for (std::size_t i = 0; i < rows; i += L::count) L::load(left.from(i, k).first).store(to + k * rows + i);
      }
      return;
    }
    if (count < rows) std::fill_n(to, rows * inner, 0.0);
    for (std::size_t k = 0; k < inner; ++k) {
      for (std::size_t i = 0; i < count; ++i) to[k * rows + i] = *left.from(i, k).first;
    }
  }

  /// The last column of `right` stands in for those past the end, whose sums are not stored.
  ADMB_INLINE static void add(double weight, const double* packed, MatrixView right, ProductShape shape, double* result,
                              std::size_t stride) {
    std::array<const double*, columns> sources;
#pragma GCC unroll 8
    for (std::size_t j = 0; j < columns; ++j) {
      const std::size_t column = std::min(j, shape.columns - 1);
      sources[j] = right.from(0, column).first;
      __builtin_prefetch(result + column * stride);
      __builtin_prefetch(result + column * stride + shape.rows - 1);
    }
    std::array<L, vectors * columns> sums;
#pragma GCC unroll 24
    for (L& sum : sums) sum = 0.0;
    for (std::size_t k = 0; k < shape.inner; ++k) {
#pragma GCC unroll 24
      for (std::size_t m = 0; m < sums.size(); ++m)
        sums[m] += L::load(packed + k * rows + m % vectors * L::count) * sources[m / vectors][k * right.row_step];
    }
#pragma GCC unroll 24
    for (std::size_t m = 0; m < sums.size(); ++m) {
      const std::size_t i = m % vectors * L::count;
      if (m / vectors >= shape.columns || i >= shape.rows) continue;
      double* to = result + m / vectors * stride + i;
      if (i + L::count <= shape.rows) {
        (L::load(to) + weight * sums[m]).store(to);
      } else {
        (L::load(to, shape.rows - i) + weight * sums[m]).store(to, shape.rows - i);
      }
    }
  }
};

/// For a left matrix that fits in a piece.
void add_product_of_piece(double weight, MatrixView left, MatrixView right, ProductShape shape, double* result,
                          std::size_t stride) {
  thread_local auto& piece = never_destroyed<Piece>();
  simd::with_widest_lanes([=, packed = piece.elements.data()]<class L>() {
    using Tile = ProductTile<L>;
    for (std::size_t i = 0; i < shape.rows; i += Tile::rows)
      Tile::pack(left.from(i, 0), std::min(Tile::rows, shape.rows - i), shape.inner, packed + i * shape.inner);
    for (std::size_t j = 0; j < shape.columns; j += Tile::columns) {
      for (std::size_t i = 0; i < shape.rows; i += Tile::rows) {
        Tile::add(weight, packed + i * shape.inner, right.from(0, j),
                  {std::min(Tile::rows, shape.rows - i), shape.inner, shape.columns - j}, result + j * stride + i,
                  stride);
      }
    }
  });
}

}  // namespace

void add_matrix_product(double weight, MatrixView left, MatrixView right, ProductShape shape, double* result,
                        std::size_t stride) {
  for (std::size_t k = 0; k < shape.inner; k += piece_inner) {
    for (std::size_t i = 0; i < shape.rows; i += piece_rows) {
      const ProductShape part{std::min(piece_rows, shape.rows - i), std::min(piece_inner, shape.inner - k),
                              shape.columns};
      add_product_of_piece(weight, left.from(i, k), right.from(k, 0), part, result + i, stride);
    }
  }
}

}  // namespace admb
