#include "admb/tape/product.hpp"

#include <algorithm>
#include <vector>

#include "admb/device/dispatch.hpp"
#include "admb/simd/lane_sums.hpp"
#include "admb/simd/threads.hpp"
#include "admb/tape/effects.hpp"
#include "admb/tape/linearisation.hpp"
#include "admb/tape/tape.hpp"

namespace admb {
namespace {

/// A product this large in each of its three sizes gains from a library's blocking, or from a device.
constexpr std::size_t wide = 64;

/// result[i * step] += row i of `matrix` times `vector`. Four rows at a time share the last, horizontal, additions.
ADMB_INLINE void add_dots(const double* matrix, std::size_t rows, std::size_t inner, const double* vector,
                          double* result, std::size_t step) {
  using simd::Lanes;
  const std::size_t whole = inner / 4 * 4;
  std::size_t i = 0;
  for (; i + 4 <= rows && whole > 0; i += 4, matrix += 4 * inner) {
    // Start with the last four elements, less those that the whole groups of four will count.
    const simd::Mask is_left_over = Lanes(simd::Doubles{4, 3, 2, 1}) <= static_cast<int>(inner - whole);
    std::array<Lanes, 4> sums;
#pragma GCC unroll 4
    for (std::size_t r = 0; r < 4; ++r)
      sums[r] = choose(is_left_over, Lanes::load(matrix + (r + 1) * inner - 4) * Lanes::load(vector + inner - 4), 0.0);
    for (std::size_t k = 0; k < whole; k += 4) {
#pragma GCC unroll 4
      for (std::size_t r = 0; r < 4; ++r) sums[r] += Lanes::load(matrix + r * inner + k) * Lanes::load(vector + k);
    }
    const auto pairs = [](const Lanes& a, const Lanes& b) {
      return Lanes(__builtin_shufflevector(a.v, b.v, 0, 4, 2, 6) + __builtin_shufflevector(a.v, b.v, 1, 5, 3, 7));
    };
    const Lanes low = pairs(sums[0], sums[1]);
    const Lanes high = pairs(sums[2], sums[3]);
    const simd::Doubles totals =
        __builtin_shufflevector(low.v, high.v, 0, 1, 4, 5) + __builtin_shufflevector(low.v, high.v, 2, 3, 6, 7);
#pragma GCC unroll 4
    for (std::size_t r = 0; r < 4; ++r) result[(i + r) * step] += totals[r];
  }
  for (; i < rows; ++i, matrix += inner) result[i * step] += simd::dot(matrix, vector, inner);
}

/// Each result is a row of `left` times a stored row of `right`.
void multiply_by_dots(const DenseProduct& p) {
  for_each_tile(p.rows, [&](std::size_t first, std::size_t last) {
    simd::with_best_instructions([=] {
      for (std::size_t j = 0; j < p.columns; ++j) {
        add_dots(p.left.values + first * p.inner, last - first, p.inner, p.right.values + j * p.inner,
                 p.result + first * p.columns + j, p.columns);
      }
    });
  });
}

/// The same for tall data and a vector, while it makes the tape's copy of the data, so that each is read only once.
void copy_and_multiply(const DenseProduct& p, double* copy) {
  for_each_tile(p.rows, [&](std::size_t first, std::size_t last) {
    constexpr std::size_t in_cache = 128;
    for (std::size_t row = first; row < last; row += in_cache) {
      const std::size_t rows = std::min(in_cache, last - row);
      refresh(copy + row * p.inner, p.left.values + row * p.inner, rows * p.inner);
      std::fill_n(p.result + row, rows, 0.0);
      multiply_by_dots({rows, p.inner, 1, {p.left.values + row * p.inner}, p.right, p.result + row});
    }
  });
}

/// Each row of `result` gains multiples of rows first..last-1 of `right`.
void add_rows(const DenseProduct& p, std::size_t first, std::size_t last, double* result) {
  simd::with_best_instructions([=] {
    const std::size_t across = p.left.transposed ? p.rows : 1;
    for (std::size_t i = 0; i < p.rows; ++i) {
      const double* weights = p.left.values + i * (p.left.transposed ? 1 : p.inner);
      double* to = result + i * p.columns;
      std::size_t k = first;
      for (; k + 4 <= last; k += 4) {  // Four rows at a time spare most of the stores.
        const std::array w{weights[k * across], weights[(k + 1) * across], weights[(k + 2) * across],
                           weights[(k + 3) * across]};
        const auto combined = [&](std::size_t j, const auto& load) {
          const double* from = p.right.values + k * p.columns + j;
          return (w[0] * load(from) + w[1] * load(from + p.columns)) +
                 (w[2] * load(from + 2 * p.columns) + w[3] * load(from + 3 * p.columns));
        };
        std::size_t j = 0;
        for (; j + 4 <= p.columns; j += 4) {
          (simd::Lanes::load(to + j) + combined(j, [](const double* at) {
             return simd::Lanes::load(at);
           })).store(to + j);
        }
        for (; j < p.columns; ++j) to[j] += combined(j, [](const double* at) { return *at; });
      }
      for (; k < last; ++k) simd::add_scaled(to, weights[k * across], p.right.values + k * p.columns, p.columns);
    }
  });
}

void multiply_by_rows(const DenseProduct& p) {
  if (p.inner <= tile_rows) return add_rows(p, 0, p.inner, p.result);
  const std::size_t size = p.rows * p.columns;
  std::vector<double> parts(tile_count(p.inner) * size);
  for_each_tile(p.inner, [&](std::size_t first, std::size_t last) {
    std::vector<double> part(size);  // Neighbours in `parts` would share a cache line between threads.
    add_rows(p, first, last, part.data());
    std::copy(part.begin(), part.end(), &parts[first / tile_rows * size]);
  });
  for (std::size_t at = 0; at < parts.size(); at += size) simd::add_scaled(p.result, 1, &parts[at], size);
}

class Product final : public LargeOperation {
 public:
  Product(Range left, Range right, Index rows, Index inner, Index columns, Index result)
      : left_(left), right_(right), rows_(rows), inner_(inner), columns_(columns), result_(result) {}

  void reverse(const Tape& tape, double* adjoints) const override {
    const double* weights = adjoints + result_;
    if (std::all_of(weights, weights + std::size_t{rows_} * columns_, [](double w) { return w == 0; })) return;
    if (!left_.constant)
      multiply_add({rows_, columns_, inner_, {weights}, {tape.at(right_), true}, adjoints + left_.start});
    if (!right_.constant)
      multiply_add({inner_, rows_, columns_, {tape.at(left_), true}, {weights}, adjoints + right_.start});
  }

  bool linearise(const Tape& tape, Linearisation& graph) const override {
    const Linearisation::Nodes result = graph.new_nodes(rows_, columns_);
    const TermMatrix left = graph.terms(left_, rows_, inner_);
    const TermMatrix right = graph.terms(right_, inner_, columns_);
    graph.add_product(result, Coefficients::by_rows(tape.at(left_), inner_), right);
    graph.add_product(result.transposed(), Coefficients::by_rows(tape.at(right_), columns_).transposed(),
                      left.transposed());
    graph.define(result_, result);
    graph.add_product_curvature(left, right, Coefficients::by_rows(tape.adjoints() + result_, columns_));
    return true;
  }

  [[nodiscard]] Outline outline() const override {
    return {Outline::Kind::product,
            2,
            {left_, right_},
            {std::size_t{rows_} * inner_, std::size_t{inner_} * columns_},
            {rows_, inner_, columns_}};
  }

  Index copy_to(Tape& other, std::span<const Range> operands) const override {
    const Index result = other.take_slots(std::size_t{rows_} * columns_);
    other.append_large(Product(operands[0], operands[1], rows_, inner_, columns_, result), result, rows_ * columns_);
    return result;
  }

  void recompute(const Tape& tape) const override {
    std::fill_n(tape.values() + result_, std::size_t{rows_} * columns_, 0.0);
    multiply_add({rows_, inner_, columns_, {tape.at(left_)}, {tape.at(right_)}, tape.values() + result_});
  }

 private:
  Range left_, right_;
  Index rows_, inner_, columns_, result_;
};

/// Element by element, so that each result depends on just its own row and column.
void multiply_singly(const Operand& a, const Operand& b, std::size_t rows, std::size_t inner, std::size_t columns,
                     Cell* result) {
  std::vector<Cell> column(inner);
  for (std::size_t j = 0; j < columns; ++j) {
    for (std::size_t k = 0; k < inner; ++k)
      column[k] = b.cells != nullptr ? b.cells[k * columns + j] : Cell{b.numbers[k * columns + j], 0};
    for (std::size_t i = 0; i < rows; ++i) {
      const Operand row = a.cells != nullptr ? Operand(a.cells + i * inner) : Operand(a.numbers + i * inner);
      result[i * columns + j] = dot_of(row, column.data(), static_cast<int>(inner));
    }
  }
}

}  // namespace

std::shared_ptr<const LargeOperation> product_to_copy(Index rows, Index inner, Index columns) {
  return std::make_shared<const Product>(Range{0, false}, Range{0, false}, rows, inner, columns, 0);
}

void multiply_add(DenseProduct p) {
  if (std::min({p.rows, p.inner, p.columns}) >= wide) return dispatch::multiply(p);
  if (p.inner == 1) return multiply_by_rows({p.rows, 1, p.columns, {p.left.values}, {p.right.values}, p.result});
  if (p.columns == 1 && p.left.transposed)
    return multiply_by_rows({1, p.inner, p.rows, {p.right.values}, {p.left.values}, p.result});
  if (p.columns == 1 || p.right.transposed) return multiply_by_dots(p);
  multiply_by_rows(p);
}

void product_of(const Operand& a, const Operand& b, int rows, int inner, int columns, double* result) {
  const auto size = [](int n) { return static_cast<std::size_t>(n); };
  std::fill_n(result, size(rows) * size(columns), 0.0);
  multiply_add({size(rows), size(inner), size(columns), {a.numbers}, {b.numbers}, result});
}

void product_of(const Operand& a, const Operand& b, int rows, int inner, int columns, Cell* result) {
  const std::size_t height = rows;
  const std::size_t depth = inner;
  const std::size_t width = columns;
  const std::size_t count = height * width;
  if (count == 0) return;
  if (depends_on_effects(a, height * depth) || depends_on_effects(b, depth * width))
    return multiply_singly(a, b, height, depth, width, result);
  const std::size_t data_before = tape.data_size();
  // Plain numbers need no copy on the tape unless the other side varies.
  Range left = a.cells != nullptr ? tape.capture(a, height * depth) : Range{};
  Range right = b.cells != nullptr ? tape.capture(b, depth * width) : Range{};
  const bool varies = !left.constant || !right.constant;
  const bool is_tall_data = varies && a.cells == nullptr && width == 1 && height > tile_rows;
  if (varies && a.cells == nullptr)
    left = is_tall_data ? tape.take_data(height * depth) : tape.capture(a, height * depth);
  if (varies && b.cells == nullptr) right = tape.capture(b, depth * width);

  const Index slot = varies ? tape.take_slots(count) : 0;
  double* values = varies ? tape.values() + slot : tape.spare_data(count);
  const DenseProduct product{height,
                             depth,
                             width,
                             {a.cells != nullptr ? tape.at(left) : a.numbers},
                             {b.cells != nullptr ? tape.at(right) : b.numbers},
                             values};
  if (is_tall_data) {
    copy_and_multiply(product, tape.at(left));
  } else {
    std::fill_n(values, count, 0.0);
    multiply_add(product);
  }
  if (varies) {
    tape.append_large(Product(left, right, rows, inner, columns, slot), slot, static_cast<Index>(count));
    tape.hand_out(slot, count, result);
  } else {
    hand_out_constants(values, count, result);
    tape.drop_data(data_before);
  }
}

}  // namespace admb
