#pragma once

#include <bit>
#include <cstring>

#include "admb/simd/lane_sums.hpp"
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

/// Whether the cells are, value for value, the n slots from `first`.
inline bool lie_at(const Cell* cells, std::size_t n, std::uint64_t first, const double* values) {
  Bits slots = first + Bits{0, 1, 2, 3};
  Bits differences{};
  std::size_t i = 0;
  for (; i + 4 <= n; i += 4, slots += 4) {
    const CellLanes lanes = CellLanes::load(cells + i);
    differences |= (lanes.slots ^ slots) | ((Bits)lanes.values.v ^ (Bits)Lanes::load(values + i).v);
  }
  std::uint64_t different = differences[0] | differences[1] | differences[2] | differences[3];
  for (; i < n; ++i) {
    different |= (cells[i].slot ^ (first + i)) |
                 (std::bit_cast<std::uint64_t>(cells[i].value) ^ std::bit_cast<std::uint64_t>(values[i]));
  }
  return different == 0;
}

}  // namespace admb::simd
