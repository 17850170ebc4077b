#include "admb/tape/product.hpp"

#include <algorithm>
#include <vector>

#include "admb/device/dispatch.hpp"
#include "admb/device/threads.hpp"
#include "admb/tape/cell_lanes.hpp"
#include "admb/tape/linearisation.hpp"
#include "admb/tape/tape.hpp"

namespace admb {
namespace {

constexpr std::size_t wide = 64;

/// Each result is a row of `left` times a stored row of `right`.
void multiply_by_dots(const DenseProduct& p) {
  for_each_tile(p.rows, [&](std::size_t first, std::size_t last) {
    simd::with_best_instructions([=] {
      for (std::size_t i = first; i < last; ++i) {
        for (std::size_t j = 0; j < p.columns; ++j) {
          p.result[i * p.columns + j] += simd::dot(p.left.values + i * p.inner, p.right.values + j * p.inner, p.inner);
        }
      }
    });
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
        const std::array w{weights[k * across], weights[(k + 1) * across], weights[(k + 2) * across], weights[(k + 3) * across]};
        const auto combined = [&](std::size_t j, const auto& load) {
          const double* from = p.right.values + k * p.columns + j;
          return (w[0] * load(from) + w[1] * load(from + p.columns)) + (w[2] * load(from + 2 * p.columns) + w[3] * load(from + 3 * p.columns));
        };
        std::size_t j = 0;
        for (; j + 4 <= p.columns; j += 4) {
          (simd::Lanes::load(to + j) + combined(j, [](const double* at) { return simd::Lanes::load(at); })).store(to + j);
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
    if (!left_.constant) multiply_add({rows_, columns_, inner_, {weights}, {tape.at(right_), true}, adjoints + left_.start});
    if (!right_.constant) multiply_add({inner_, rows_, columns_, {tape.at(left_), true}, {weights}, adjoints + right_.start});
  }

  bool linearise(const Tape& tape, Linearisation& graph) const override {
    const Linearisation::Nodes result = graph.new_nodes(rows_, columns_);
    const TermMatrix left = graph.terms(left_, rows_, inner_);
    const TermMatrix right = graph.terms(right_, inner_, columns_);
    graph.add_product(result, Coefficients::by_rows(tape.at(left_), inner_), right);
    graph.add_product(result.transposed(), Coefficients::by_rows(tape.at(right_), columns_).transposed(), left.transposed());
    graph.define(result_, result);
    graph.add_product_curvature(left, right, Coefficients::by_rows(tape.adjoints() + result_, columns_));
    return true;
  }

 private:
  Range left_, right_;
  Index rows_, inner_, columns_, result_;
};

}  // namespace

void multiply_add(DenseProduct p) {
  if (std::min({p.rows, p.inner, p.columns}) >= wide) return dispatch::multiply(p);
  if (p.inner == 1) return multiply_by_rows({p.rows, 1, p.columns, {p.left.values}, {p.right.values}, p.result});
  if (p.columns == 1 && p.left.transposed) return multiply_by_rows({1, p.inner, p.rows, {p.right.values}, {p.left.values}, p.result});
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
  const std::size_t data_before = tape.data_size();
  // Plain numbers need no copy on the tape unless the other side varies.
  Range left = a.cells != nullptr ? tape.capture(a, height * depth) : Range{};
  Range right = b.cells != nullptr ? tape.capture(b, depth * width) : Range{};
  const bool varies = !left.constant || !right.constant;
  if (varies && a.cells == nullptr) left = tape.capture(a, height * depth);
  if (varies && b.cells == nullptr) right = tape.capture(b, depth * width);

  const Index slot = varies ? tape.take_slots(count) : 0;
  double* values = varies ? tape.values() + slot : tape.spare_data(count);
  for_each_tile(count, [=](std::size_t first, std::size_t last) { std::fill(values + first, values + last, 0.0); });
  multiply_add({height, depth, width, {a.cells != nullptr ? tape.at(left) : a.numbers}, {b.cells != nullptr ? tape.at(right) : b.numbers}, values});
  if (varies) {
    tape.append_large(Product(left, right, rows, inner, columns, slot), slot, static_cast<Index>(count));
    tape.hand_out(slot, count, result);
  } else {
    hand_out_constants(values, count, result);
    tape.drop_data(data_before);
  }
}

}  // namespace admb
