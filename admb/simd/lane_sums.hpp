#pragma once

#include "admb/simd/lanes.hpp"

/// Sums over runs of doubles, each in a fixed order.
namespace admb::simd {

ADMB_INLINE double sum(const double* a, std::size_t n) {
  Lanes even = 0.0;
  Lanes odd = 0.0;
  std::size_t i = 0;
  for (; i + 8 <= n; i += 8) {
    even += Lanes::load(a + i);
    odd += Lanes::load(a + i + 4);
  }
  double rest = 0;
  for (; i < n; ++i) rest += a[i];
  return (even + odd).sum() + rest;
}

/// The sum of a[i] * b[i] for n elements.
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
