#pragma once

#include <cstring>

#include "admb/device/lane_sums.hpp"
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

}  // namespace admb::simd
