#include <algorithm>
#include <cfloat>
#include <vector>

#include "admb/device/row_operation.hpp"
#include "admb/kernels/lstm.hpp"
#include "admb/simd/threads.hpp"

namespace admb {
namespace {

using Kind = RowOperation::Kind;
using simd::choose;
using simd::Lanes;

/// Calls work(first, last) for runs of the rows, among which `numbers` are spread about evenly.
template <class Work>
void for_runs_of_rows(std::size_t rows, std::size_t numbers, const Work& work) {
  const std::size_t runs = std::min(rows, numbers / least_rows_for_threads);
  const auto one_run = [&](std::size_t first, std::size_t last) {
    simd::with_best_instructions([&] { work(first, last); });
  };
  if (runs < 2) return one_run(0, rows);
  run_in_parallel(runs, [&](std::size_t run, int /*thread*/) { one_run(rows * run / runs, rows * (run + 1) / runs); });
}

template <class T>
ADMB_INLINE T load(const double* from) {
  if constexpr (std::is_same_v<T, Lanes>) return Lanes::load(from);
  return *from;
}
ADMB_INLINE void store(const Lanes& x, double* to) { x.store(to); }
ADMB_INLINE void store(double x, double* to) { *to = x; }

/// Fills to[j] with compute(load, j), four columns at a time where it can; `load` reads as many from an address.
template <class Compute>
ADMB_INLINE void fill_columns(double* to, std::size_t columns, const Compute& compute) {
  std::size_t j = 0;
  for (; j + Lanes::count <= columns; j += Lanes::count)
    compute([](const double* at) { return Lanes::load(at); }, j).store(to + j);
  for (; j < columns; ++j) to[j] = compute([](const double* at) { return *at; }, j);
}

/// A NaN on either side is the result.
template <Kind kind, class T>
ADMB_INLINE T folded(const T& so_far, const T& x) {
  if constexpr (kind == Kind::min) return choose((x < so_far) | (x != x), x, so_far);
  if constexpr (kind == Kind::max) return choose((x > so_far) | (x != x), x, so_far);
  return so_far + x;
}

/// Some rows of a group, from member `first` to before `last`.
struct Stretch {
  std::size_t first, last;
  bool continues;  ///< The result holds the fold of the rows before.
  double divisor;
};

/// Folds `count` vectors, or numbers, of neighbouring columns in registers.
template <Kind kind, class T, std::size_t count>
ADMB_INLINE void fold_columns(const RowOperation& operation, const double* m, Stretch stretch, double* to) {
  constexpr std::size_t step = std::is_same_v<T, Lanes> ? Lanes::count : 1;
  constexpr std::size_t ahead = 2048;  // Bytes. The processor's own prefetch stops at the end of each page.
  const auto row = [&](std::size_t k) {
    const double* at = m + operation.member(k) * operation.columns;
    for (std::size_t line = 0; count > 1 && operation.block != 0 && line < count * sizeof(T); line += 64)
      __builtin_prefetch(reinterpret_cast<const char*>(at) + ahead + line);
    return at;
  };
  std::array<T, count> results;
  const double* start = stretch.continues ? to : row(stretch.first++);
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) results[i] = load<T>(start + i * step);
  for (std::size_t k = stretch.first; k < stretch.last; ++k) {
    const double* from = row(k);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) results[i] = folded<kind>(results[i], load<T>(from + i * step));
  }
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) {
    const T result = kind == Kind::mean ? results[i] / stretch.divisor : results[i];
    store(result, to + i * step);
  }
}

/// The operation is a copy, which no store to the result can change.
template <Kind kind>
ADMB_INLINE void fold_groups(const RowOperation operation, const double* m, std::size_t first_group,
                             std::size_t last_group, double* result) {
  constexpr std::size_t streams = 16;  // Rows at a time.
  const std::size_t columns = operation.columns;
  for (std::size_t g = first_group; g < last_group; ++g) {
    double* to = result + g * columns;
    const std::size_t first = operation.start(g);
    const std::size_t last = operation.start(g + 1);
    if (first == last) std::fill_n(to, columns, 0.0);
    for (std::size_t k = first; k < last; k += streams) {
      const Stretch stretch{k, std::min(last, k + streams), k > first,
                            static_cast<double>(static_cast<int>(k + streams < last ? 1 : last - first))};
      std::size_t j = 0;
      for (; j + 16 <= columns; j += 16) fold_columns<kind, Lanes, 4>(operation, m + j, stretch, to + j);
      for (; j + 4 <= columns; j += 4) fold_columns<kind, Lanes, 1>(operation, m + j, stretch, to + j);
      for (; j < columns; ++j) fold_columns<kind, double, 1>(operation, m + j, stretch, to + j);
    }
  }
}

template <class T>
ADMB_INLINE T middle_of(const T& low, const T& high, std::size_t count) {
  return count % 2 == 1 ? high : 0.5 * low + 0.5 * high;
}

void group_median(const RowOperation& operation, const double* m, std::size_t g, double* to) {
  constexpr std::size_t few = 24;  // Are sorted without a branch, and four columns at a time.
  const std::size_t first = operation.start(g);
  const std::size_t count = operation.start(g + 1) - first;
  const auto row = [&](std::size_t i) { return m + operation.member(first + i) * operation.columns; };
  if (count <= few) {
    return fill_columns(to, operation.columns, [&](const auto& load, std::size_t j) {
      std::array<decltype(load(m)), few> sorted;
      sorted[0] = load(row(0) + j);
      for (std::size_t i = 1; i < count; ++i) {
        auto x = load(row(i) + j);
        for (std::size_t k = 0; k < i; ++k) {  // A NaN fills every place.
          const auto least = folded<Kind::min>(sorted[k], x);
          x = folded<Kind::max>(sorted[k], x);
          sorted[k] = least;
        }
        sorted[i] = x;
      }
      return middle_of(sorted[(count - 1) / 2], sorted[count / 2], count);
    });
  }
  std::vector<double> values(count);
  for (std::size_t j = 0; j < operation.columns; ++j) {
    for (std::size_t i = 0; i < count; ++i) values[i] = row(i)[j];
    to[j] = NAN;
    if (std::ranges::any_of(values, [](double x) { return std::isnan(x); })) continue;
    const auto high = values.begin() + static_cast<std::ptrdiff_t>(count / 2);
    std::nth_element(values.begin(), high, values.end());
    to[j] = middle_of(*std::max_element(values.begin(), high), *high, count);
  }
}

void normalize(const RowOperation& operation, const double* x, double* to) {
  const double size = root_mean_square(x, operation.columns);
  const double inverse = size == 0 ? 0 : 1 / size;
  fill_columns(to, operation.columns,
               [&](const auto& load, std::size_t j) { return operation.number * (load(x + j) * inverse); });
  if (operation.kind == Kind::normalize_with_log) to[operation.columns] = size == 0 ? log_of_zero_row : std::log(size);
}

void compute_lstm(const RowOperation& operation, const double* m, const double* w, double* result) {
  const std::size_t width = operation.columns / LstmPlace::in_m;
  for_each_tile(operation.rows * width, [&](std::size_t first, std::size_t last) {
    for_lstm_lanes(width, m, w, first, last, [&](const Lanes* x, std::span<const LstmPlace> places) {
      const auto unit = Lstm<Lanes>().lstm_forward(x);
      for (std::size_t lane = 0; lane < places.size(); ++lane) {
        result[places[lane].c()] = unit.c.v[lane];
        result[places[lane].h()] = unit.h.v[lane];
      }
    });
  });
}

}  // namespace

double root_mean_square(const double* x, std::size_t n) {
  const auto mean_of = [&](const auto& term) {
    Lanes some = 0.0;
    double rest = 0;
    std::size_t j = 0;
    for (; j + Lanes::count <= n; j += Lanes::count) some += term(Lanes::load(x + j));
    for (; j < n; ++j) rest += term(x[j]);
    return (some.sum() + rest) / static_cast<double>(n);
  };
  const double mean_square = mean_of([](const auto& each) { return each * each; });
  if (mean_square > 1e-290 && mean_square < HUGE_VAL) return std::sqrt(mean_square);
  const double scale = mean_of([](const auto& each) { return simd::fabs(each); });
  if (scale < DBL_MIN) return 0;
  return scale * std::sqrt(mean_of([&](const auto& each) { return (each / scale) * (each / scale); }));
}

void compute_on_cpu(const RowOperation& operation, const double* m, const double* w, double* result) {
  const std::size_t columns = operation.columns;
  const auto for_each_row = [&](const auto& fill) {
    const std::size_t width = operation.result_columns();
    for_runs_of_rows(operation.result_rows(), std::max(operation.m_size(), operation.result_size()),
                     [&](std::size_t first, std::size_t last) {
                       for (std::size_t i = first; i < last; ++i) fill(i, result + i * width);
                     });
  };
  const auto fold = [&]<Kind kind>() {
    for_runs_of_rows(operation.result_rows(), operation.m_size(), [&](std::size_t first, std::size_t last) {
      fold_groups<kind>(operation, m, first, last, result);
    });
  };
  switch (operation.kind) {
    case Kind::sum:
      return fold.operator()<Kind::sum>();
    case Kind::mean:
      return fold.operator()<Kind::mean>();
    case Kind::min:
      return fold.operator()<Kind::min>();
    case Kind::max:
      return fold.operator()<Kind::max>();
    case Kind::median:
      return for_each_row([&](std::size_t g, double* to) { group_median(operation, m, g, to); });
    case Kind::select_rows:
      return for_each_row([&](std::size_t i, double* to) {
        const double* from = m + operation.picks[i] * columns;
        fill_columns(to, columns, [&](const auto& load, std::size_t j) { return load(from + j); });
      });
    case Kind::select_columns:
      return for_each_row([&](std::size_t i, double* to) {
        for (const std::uint32_t j : operation.picks) *to++ = m[i * columns + j];
      });
    case Kind::ensure_nonzero:
      return for_runs_of_rows(operation.m_size(), operation.m_size(), [&](std::size_t first, std::size_t last) {
        fill_columns(result + first, last - first, [&, least = operation.number](const auto& load, std::size_t j) {
          const auto x = load(m + first + j);
          return choose(simd::fabs(x) < least, choose(x < 0.0, -least, least), x);
        });
      });
    case Kind::normalize:
    case Kind::normalize_with_log:
      return for_each_row([&](std::size_t i, double* to) { normalize(operation, m + i * columns, to); });
    case Kind::lstm:
      return compute_lstm(operation, m, w, result);
  }
}

}  // namespace admb
