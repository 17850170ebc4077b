#include "admb/sparse/panel_products.hpp"

#include <algorithm>

#include "admb/simd/wide_lanes.hpp"

namespace admb {
namespace {

/// to[i] -= factor * from[i], for whole vectors that cover first <= i < end.
template <class L>
void subtract_multiple(double* to, double factor, const double* from, std::size_t first, std::size_t end) {
  const L spread = factor;
  for (std::size_t i = first / L::count * L::count; i < end; i += L::count)
    (L::load(to + i) - spread * L::load(from + i)).store(to + i);
}

template <class L, Index rows, Index columns>
void subtract_tile(const PanelProduct& product, Index first_row, Index first_column) {
  constexpr std::size_t vectors = columns / L::count;
  std::array<const double*, rows> factors{};
  std::array<L, rows * vectors> sums;
#pragma GCC unroll 8
  for (Index r = 0; r < rows; ++r) factors[r] = product.factors + product.factor_rows[first_row + r];
#pragma GCC unroll 16
  for (L& sum : sums) sum = 0.0;
  const double* term = product.terms + first_column;
  for (Index k = 0; k < product.term_count; ++k, term += product.result_rows.stride) {
    const std::size_t offset = product.factor_terms[k];
#pragma GCC unroll 16
    for (std::size_t m = 0; m < sums.size(); ++m)
      sums[m].v += L(factors[m / vectors][offset]).v * L::load(term + m % vectors * L::count).v;
  }
#pragma GCC unroll 8
  for (Index r = 0; r < rows; ++r) {
    double* result = product.results + product.result_rows[first_row + r] + first_column;
#pragma GCC unroll 4
    for (std::size_t v = 0; v < vectors; ++v)
      (L::load(result + v * L::count) - sums[r * vectors + v]).store(result + v * L::count);
  }
}

/// Takes as many whole tiles as there are from a row on, and leaves the rest to lower ones.
template <class L, Index rows, Index columns>
void subtract_from(const PanelProduct& product, Index row) {
  for (; row + rows <= product.row_count; row += rows) {
    for (Index column = 0; column < product.columns; column += columns)
      subtract_tile<L, rows, columns>(product, row, column);
  }
  if constexpr (rows > 1) subtract_from<L, rows / 2, columns>(product, row);
}

/// Substitution in a triangle: for each c below the width, in turn, a row loses row[c] times row c of the multipliers.
/// Then it is multiplied by the scales.
struct Substitution {
  PanelSquare multipliers{};
  PanelRow scales{};
  bool is_forward;  ///< c rises, and each row of multipliers is 0 up to its diagonal. Otherwise both are reversed.

  /// Of the rows below the square.
  template <class L>
  void apply(PanelShape shape, double* rows) const {
    constexpr Index at_a_time = 32;  // Each step on a row waits for its last, so many rows take each step together.
    const std::size_t stride = shape.stride;
    for (Index first = shape.width; first < shape.height; first += at_a_time) {
      double* const begin = rows + first * stride;
      double* const end = rows + std::min(shape.height, first + at_a_time) * stride;
      for (Index step = 0; step + 1 < shape.width; ++step) {
        const Index c = is_forward ? step : shape.width - 1 - step;
        const std::size_t high = is_forward ? shape.width : c;
        for (std::size_t column = is_forward ? (c + 1) / L::count * L::count : 0; column < high; column += L::count) {
          const L multiplier = L::load(&multipliers[c * stride + column]);
#pragma GCC unroll 4
          for (double* row = begin; row != end; row += stride)
            (L::load(row + column) - L(row[c]) * multiplier).store(row + column);
        }
      }
      for (std::size_t column = 0; column < stride; column += L::count) {
        const L scale = L::load(&scales[column]);
        for (double* row = begin; row != end; row += stride) (L::load(row + column) * scale).store(row + column);
      }
    }
  }
};

/// A solve uses each number once, so it runs at the speed of memory, and asks for them this many ahead.
constexpr std::ptrdiff_t numbers_ahead = 512;

template <Index stride>
void fetch_row(const double* row, std::ptrdiff_t distance) {
  // Arithmetic on the pointer itself might leave the array.
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(row) + distance * sizeof(double);
  for (Index c = 0; c < stride; c += half_panel)
    __builtin_prefetch(reinterpret_cast<const double*>(address + c * sizeof(double)));  // NOLINT(*-no-int-to-ptr)
}

template <class L, Index stride>
void solve_forward_with(PanelShape shape, const double* row, double* x, double* products) {
  PanelRow solved{};
  for (Index c = 0; c < shape.width; ++c, row += stride) {
    fetch_row<stride>(row, numbers_ahead);
    double rest = x[c];
    for (Index j = 0; j < c; ++j) rest -= row[j] * solved[j];
    x[c] = solved[c] = rest * (1 / row[c]);
  }
  for (Index i = shape.width; i < shape.height; ++i, row += stride) {
    fetch_row<stride>(row, numbers_ahead);
    L sum = L::load(row) * L::load(solved.data());
#pragma GCC unroll 8
    for (Index c = L::count; c < stride; c += L::count) sum += L::load(row + c) * L::load(&solved[c]);
    products[i] = sum.sum();
  }
}

/// From the last row up, as a backward solve goes through memory.
template <class L, Index stride>
void combine_with(const double* rows, std::span<const Index> numbers, const double* y, PanelRow& total) {
  std::array<L, stride / L::count> sums;
#pragma GCC unroll 8
  for (L& sum : sums) sum = 0.0;
  for (std::size_t i = numbers.size(); i-- > 0;) {
    fetch_row<stride>(rows + i * stride, -numbers_ahead);
#pragma GCC unroll 8
    for (std::size_t v = 0; v < sums.size(); ++v)
      sums[v] += L(y[numbers[i]]) * L::load(rows + i * stride + v * L::count);
  }
#pragma GCC unroll 8
  for (std::size_t v = 0; v < sums.size(); ++v) sums[v].store(&total[v * L::count]);
}

template <class L>
void scale_row(PanelRow& row, double scale) {
  for (std::size_t i = 0; i < widest_panel; i += L::count) (L::load(&row[i]) * scale).store(&row[i]);
}

}  // namespace

void subtract(const PanelProduct& product) {
  const auto work = []<class L>(const PanelProduct* given) {
    const PanelProduct own = *given;  // The compiler can then see that no result overwrites it.
    // A tile's sums take 16 of the 32 registers that go with eight lanes, and otherwise 12 of 16.
    if constexpr (L::count == half_panel) {
      if (own.columns == widest_panel) return subtract_from<L, 8, widest_panel>(own, 0);
      subtract_from<L, 8, half_panel>(own, 0);
    } else {
      subtract_from<L, 12 * L::count / half_panel, half_panel>(own, 0);
    }
  };
  simd::with_widest_lanes(work, &product);
}

void factorise_panel(PanelShape shape, double* rows, const PanelRow& floors, double* pivots) {
  simd::with_widest_lanes([&, shape, rows]<class L>() {
    const std::size_t stride = shape.stride;
    Substitution substitution{.is_forward = true};
    for (std::size_t c = 0; c < shape.width; ++c) {
      const double diagonal = rows[c * stride + c];
      const bool holds = diagonal > floors[c] && diagonal < HUGE_VAL;
      const double inverse = holds ? 1 / diagonal : 0;
      pivots[c] = holds ? std::sqrt(diagonal) : 0;
      substitution.scales[c] = pivots[c] * inverse;
      double* const multipliers = &substitution.multipliers[c * stride];
      for (std::size_t i = c + 1; i < shape.width; ++i) multipliers[i] = rows[i * stride + c] * inverse;
      for (std::size_t i = c + 1; i < shape.width; ++i)
        subtract_multiple<L>(rows + i * stride, rows[i * stride + c], multipliers, c + 1, i + 1);
    }
    for (std::size_t i = 0; i < shape.width; ++i) {
      double* const row = rows + i * stride;
      for (std::size_t c = 0; c < stride; c += L::count) {
        const auto is_left = L::Mask::first(std::min<std::size_t>(i - std::min(i, c), L::count));
        choose(is_left, L::load(row + c) * L::load(&substitution.scales[c]), L(0.0)).store(row + c);
      }
      row[i] = pivots[i] > 0 ? pivots[i] : 1;
    }
    substitution.apply<L>(shape, rows);
  });
}

void divide_by_square(PanelShape shape, const double* factor, double* adjoints) {
  simd::with_widest_lanes([=]<class L>() {
    Substitution substitution{.is_forward = false};
    for (std::size_t c = 0; c < shape.width; ++c) {
      const std::size_t start = c * shape.stride;
      substitution.scales[c] = 1 / factor[start + c];
      subtract_multiple<L>(&substitution.multipliers[start], -substitution.scales[c], factor + start, 0, c);
      substitution.multipliers[start + c] = 0;
    }
    substitution.apply<L>(shape, adjoints);
  });
}

void pass_back_in_square(PanelShape shape, const double* factor, double* adjoints) {
  simd::with_widest_lanes([=]<class L>() {
    const std::size_t stride = shape.stride;
    for (std::size_t c = shape.width; c-- > 0;) {
      PanelRow known{};  // Past c, the product of the later part of Z with column c of L.
      for (std::size_t i = (c + 1) / L::count * L::count; i < shape.width; i += L::count) {
        L sum = 0.0;
        for (std::size_t k = shape.width - 1; k > c; --k)
          sum += L(factor[k * stride + c]) * L::load(adjoints + k * stride + i);
        sum.store(&known[i]);
      }
      const double inverse = 1 / factor[c * stride + c];
      double on_diagonal = adjoints[c * stride + c];
      for (std::size_t i = c + 1; i < shape.width; ++i) {
        const double found = (adjoints[i * stride + c] - known[i]) * inverse;
        adjoints[i * stride + c] = adjoints[c * stride + i] = found;
        on_diagonal -= found * factor[i * stride + c];
      }
      adjoints[c * stride + c] = on_diagonal * inverse;
    }
  });
}

void solve_panel_forward(PanelShape shape, const double* factor, double* x, double* products) {
  simd::with_widest_lanes([=]<class L>() {
    if (shape.stride == half_panel) return solve_forward_with<L, half_panel>(shape, factor, x, products);
    solve_forward_with<L, widest_panel>(shape, factor, x, products);
  });
}

PanelRow combine_rows(const double* rows, Index stride, std::span<const Index> numbers, const double* y) {
  PanelRow total{};
  simd::with_widest_lanes([&]<class L>() {
    if (stride == half_panel) return combine_with<L, half_panel>(rows, numbers, y, total);
    combine_with<L, widest_panel>(rows, numbers, y, total);
  });
  return total;
}

void solve_square_forward(PanelShape shape, const double* factor, PanelRow* x) {
  simd::with_widest_lanes([=]<class L>() {
    for (std::size_t c = 0; c < shape.width; ++c) {
      scale_row<L>(x[c], 1 / factor[c * shape.stride + c]);
      for (std::size_t i = c + 1; i < shape.width; ++i)
        subtract_multiple<L>(x[i].data(), factor[i * shape.stride + c], x[c].data(), 0, widest_panel);
    }
  });
}

void solve_square_backward(PanelShape shape, const double* factor, PanelRow* x) {
  simd::with_widest_lanes([=]<class L>() {
    for (std::size_t c = shape.width; c-- > 0;) {
      scale_row<L>(x[c], 1 / factor[c * shape.stride + c]);
      for (std::size_t j = c; j-- > 0;)
        subtract_multiple<L>(x[j].data(), factor[c * shape.stride + j], x[c].data(), 0, widest_panel);
    }
  });
}

}  // namespace admb
