#pragma once

#include <type_traits>

#include "admb/simd/lanes.hpp"

namespace admb {

/// One node's share of `count` directions.
template <int count>
struct alignas(count == 1 ? 8 : 32) DirectionBlock {
  static constexpr int width = count;
  using Vector = std::conditional_t<count == 1, double, simd::Doubles>;
  static constexpr int parts = (count + 3) / 4;
  Vector part[parts];

  // A plain copy would move 16 bytes at a time, and the loads of 32 that follow would stall.
  DirectionBlock() = default;
  ADMB_INLINE DirectionBlock(const DirectionBlock& other) { *this = other; }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies numbers, and owns nothing.
  ADMB_INLINE DirectionBlock& operator=(const DirectionBlock& other) {
#pragma GCC unroll 4
    for (int i = 0; i < parts; ++i) part[i] = other.part[i];
    return *this;
  }
  ~DirectionBlock() = default;
  ADMB_INLINE static DirectionBlock zero() {
    DirectionBlock block;
#pragma GCC unroll 4
    for (int i = 0; i < parts; ++i) block.part[i] = Vector{};
    return block;
  }

  ADMB_INLINE void add(double weight, const DirectionBlock& other) {
#pragma GCC unroll 4
    for (int i = 0; i < parts; ++i) part[i] += weight * other.part[i];
  }
  [[nodiscard]] ADMB_INLINE double dot(const DirectionBlock& other) const {
    Vector total = part[0] * other.part[0];
#pragma GCC unroll 4
    for (int i = 1; i < parts; ++i) total += part[i] * other.part[i];
    return (total[0] + total[2]) + (total[1] + total[3]);
  }
  [[nodiscard]] double operator[](int direction) const { return reinterpret_cast<const double*>(part)[direction]; }
  void set(int direction, double value) { reinterpret_cast<double*>(part)[direction] = value; }
  void set_one(int direction) { set(direction, 1); }
};

}  // namespace admb
