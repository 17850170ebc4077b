#include "admb/sparse/panel_products.hpp"

#include <algorithm>
#include <cstring>

#include "admb/simd/lanes.hpp"

namespace admb {
namespace {

/// How a processor's registers are best filled: with so many rows of so many vectors.
struct ForAny {
  using Doubles = double __attribute__((vector_size(16)));
  static constexpr Index rows = 3, columns = 8;
};
struct ForAvx2 {
  using Doubles = double __attribute__((vector_size(32)));
  static constexpr Index rows = 6, columns = 8;
};
struct ForAvx512 {
  using Doubles = double __attribute__((vector_size(64)));
  static constexpr Index rows = 8, columns = 16;
};

template <class Processor>
struct PanelArithmetic {
  using Doubles = typename Processor::Doubles;
  static constexpr std::size_t lanes = sizeof(Doubles) / sizeof(double);

  /// A whole vector, in a form that passes between functions alike for every instruction set.
  struct Loaded {
    Doubles all;
  };
  ADMB_INLINE static void load(Loaded& to, const double* from) { std::memcpy(&to.all, from, sizeof(Doubles)); }
  ADMB_INLINE static void store(double* to, const Loaded& from) { std::memcpy(to, &from.all, sizeof(Doubles)); }

  template <Index rows, Index columns>
  ADMB_INLINE static void subtract_tile(const PanelProduct& product, Index first_row, Index first_column) {
    constexpr std::size_t vectors = columns / lanes;
    std::array<const double*, rows> factors{};
    std::array<Loaded, rows * vectors> sums;
#pragma GCC unroll 8
    for (Index r = 0; r < rows; ++r) factors[r] = product.factors + product.factor_rows[first_row + r];
#pragma GCC unroll 16
    for (Loaded& sum : sums) sum.all = Doubles{};
    const double* term = product.terms + first_column;
    for (Index k = 0; k < product.term_count; ++k, term += product.result_rows.stride) {
      const std::size_t offset = product.factor_terms[k];
#pragma GCC unroll 16
      for (std::size_t m = 0; m < sums.size(); ++m) {
        Loaded part;
        load(part, term + m % vectors * lanes);
        sums[m].all += factors[m / vectors][offset] * part.all;
      }
    }
#pragma GCC unroll 8
    for (Index r = 0; r < rows; ++r) {
      double* result = product.results + product.result_rows[first_row + r] + first_column;
#pragma GCC unroll 4
      for (std::size_t v = 0; v < vectors; ++v) {
        Loaded part;
        load(part, result + v * lanes);
        part.all -= sums[r * vectors + v].all;
        store(result + v * lanes, part);
      }
    }
  }

  /// Takes as many whole tiles as there are from a row on, and leaves the rest to lower ones.
  template <Index rows, Index columns>
  ADMB_INLINE static void subtract_from(const PanelProduct& product, Index row) {
    for (; row + rows <= product.row_count; row += rows) {
      for (Index column = 0; column < product.columns; column += columns)
        subtract_tile<rows, columns>(product, row, column);
    }
    if constexpr (rows > 1) subtract_from<rows / 2, columns>(product, row);
  }

  ADMB_INLINE static void run(const PanelProduct& given) {
    const PanelProduct product = given;  // The compiler can then see that no result overwrites it.
    if (Processor::columns > half_panel && product.columns > half_panel)
      return subtract_from<Processor::rows, Processor::columns>(product, 0);
    subtract_from<Processor::rows, half_panel>(product, 0);
  }

  ADMB_INLINE static void run(const PanelSubstitution& substitution, double* rows, Index count) {
    constexpr Index at_a_time = 32;  // Each step on a row waits for its last, so many rows take each step together.
    const std::size_t stride = substitution.stride;
    for (Index first = 0; first < count; first += at_a_time) {
      double* const begin = rows + first * stride;
      double* const end = rows + std::min(count, first + at_a_time) * stride;
      for (Index step = 0; step + 1 < substitution.width; ++step) {
        const Index c = substitution.is_forward ? step : substitution.width - 1 - step;
        const std::size_t low = substitution.is_forward ? (c + 1) / lanes * lanes : 0;
        const std::size_t high = substitution.is_forward ? substitution.width : c;
        for (std::size_t column = low; column < high; column += lanes) {
          Loaded multipliers;
          load(multipliers, &substitution.multipliers[c * stride + column]);
#pragma GCC unroll 4
          for (double* row = begin; row != end; row += stride) {
            Loaded part;
            load(part, row + column);
            part.all -= row[c] * multipliers.all;
            store(row + column, part);
          }
        }
      }
      for (std::size_t column = 0; column < stride; column += lanes) {
        Loaded scales;
        load(scales, &substitution.scales[column]);
        for (double* row = begin; row != end; row += stride) {
          Loaded part;
          load(part, row + column);
          part.all *= scales.all;
          store(row + column, part);
        }
      }
    }
  }
};

#ifdef ADMB_AVX2_VERSIONS
template <class... Arguments>
[[gnu::target("avx512f,fma")]] void run_with_avx512(const Arguments&... arguments) {
  PanelArithmetic<ForAvx512>::run(arguments...);
}

template <class... Arguments>
[[gnu::target("avx2,fma")]] void run_with_avx2(const Arguments&... arguments) {
  PanelArithmetic<ForAvx2>::run(arguments...);
}
#endif

template <class... Arguments>
void run_with_best(const Arguments&... arguments) {
#ifdef ADMB_AVX2_VERSIONS
  if (__builtin_cpu_supports("avx512f")) return run_with_avx512(arguments...);
  if (simd::has_avx2) return run_with_avx2(arguments...);
#endif
  PanelArithmetic<ForAny>::run(arguments...);
}

}  // namespace

void subtract(const PanelProduct& product) { run_with_best(product); }

void substitute(const PanelSubstitution& substitution, double* rows, Index count) {
  run_with_best(substitution, rows, count);
}

}  // namespace admb
