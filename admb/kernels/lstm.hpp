#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "admb/simd/lanes.hpp"

namespace admb {

/// The recurrent cell's OpenCL C, as C++.
template <class real>
struct Lstm {
#include "opencl_kernels/lstm.cl"
};

/// Where the numbers of one unit lie, counted over all rows of a cell of some width.
struct LstmPlace {
  static constexpr int inputs = 8, in_m = 5;

  LstmPlace(std::size_t width, std::size_t unit) : width(width), row(unit / width), column(unit % width) {}

  /// In m for the first `in_m` inputs, and in w for the rest.
  [[nodiscard]] std::size_t input(int k) const { return (k < in_m ? in_m * row + k : k - in_m) * width + column; }
  [[nodiscard]] std::size_t c() const { return 2 * row * width + column; }
  [[nodiscard]] std::size_t h() const { return c() + width; }

  void advance() {
    if (++column < width) return;
    column = 0;
    ++row;
  }

  std::size_t width, row, column;
};

/// Calls visit(x, places) for units first..last-1, up to four at a time: one a lane of x, and one a place.
template <class Visit>
void for_lstm_lanes(std::size_t width, const double* m, const double* w, std::size_t first, std::size_t last,
                    const Visit& visit) {
  simd::with_best_instructions([&] {
    for (LstmPlace next(width, first); first < last; first += simd::Lanes::count) {
      const std::size_t count = std::min<std::size_t>(simd::Lanes::count, last - first);
      std::array places{next, next, next, next};
      for (std::size_t lane = 0; lane < count; ++lane, next.advance()) places[lane] = next;
      std::array<simd::Lanes, LstmPlace::inputs> x;
#pragma GCC unroll 8
      for (int k = 0; k < LstmPlace::inputs; ++k) {
        const auto at = [&](int lane) { return (k < LstmPlace::in_m ? m : w)[places[lane].input(k)]; };
        x[k] = simd::Lanes(simd::Doubles{at(0), at(1), at(2), at(3)});
      }
      visit(x.data(), std::span<const LstmPlace>(places.data(), count));
    }
  });
}

}  // namespace admb
