#pragma once

#include <cstring>

#include "admb/device/lanes.hpp"
#include "admb/tape/cell.hpp"

namespace admb::simd {

/// Four neighbouring variables, with their values in one vector and their slots in another.
struct CellLanes {
  Lanes values;
  Bits slots;

  ADMB_INLINE static CellLanes load(const Cell* from) {
    Bits low;
    Bits high;
    std::memcpy(&low, from, sizeof low);
    std::memcpy(&high, from + 2, sizeof high);
    return {Lanes((Doubles)__builtin_shufflevector(low, high, 0, 2, 4, 6)),
            __builtin_shufflevector(low, high, 1, 3, 5, 7)};
  }

  ADMB_INLINE void store(Cell* to) const {
    const Bits low = __builtin_shufflevector((Bits)values.v, slots, 0, 4, 1, 5);
    const Bits high = __builtin_shufflevector((Bits)values.v, slots, 2, 6, 3, 7);
    std::memcpy(to, &low, sizeof low);
    std::memcpy(to + 2, &high, sizeof high);
  }
};

/// The sum of a[i] * b[i] for n elements, in a fixed order.
ADMB_INLINE double dot(const double* a, const double* b, std::size_t n) {
  Lanes even = 0.0;
  Lanes odd = 0.0;
  std::size_t i = 0;
  for (; i + 8 <= n; i += 8) {
    even += Lanes::load(a + i) * Lanes::load(b + i);
    odd += Lanes::load(a + i + 4) * Lanes::load(b + i + 4);
  }
  double rest = 0;
  for (; i < n; ++i) rest += a[i] * b[i];
  return (even + odd).sum() + rest;
}

/// to[i] += weight * from[i] for n elements.
ADMB_INLINE void add_scaled(double* to, double weight, const double* from, std::size_t n) {
  std::size_t i = 0;
  for (; i + 4 <= n; i += 4) (Lanes::load(to + i) + weight * Lanes::load(from + i)).store(to + i);
  for (; i < n; ++i) to[i] += weight * from[i];
}

}  // namespace admb::simd
