#pragma once

#include <array>
#include <bit>
#include <cstring>

#include "admb/simd/wide_lanes.hpp"
#include "admb/tape/cell.hpp"

/// Runs of variables, in which values and slots take turns, against vectors of values and of slots.
namespace admb::simd {

/// Fills the lanes with the slots from `first`.
template <class L>
ADMB_INLINE void count_from(std::uint64_t first, typename L::Bits& slots) {
  if constexpr (L::count == 8) {  // Whose broadcast copies bits, where the others' subtracts 0.
    slots = (typename L::Bits)L(std::bit_cast<double>(first)).v + Vectors<L::count>::positions;
  } else {
    slots = first + Vectors<L::count>::positions;
  }
}

/// Two vectors that lie as L::count cells do.
template <class L>
ADMB_INLINE std::array<L, 2> as_cells(const L& values, const typename L::Bits& slots) {
  const auto a = (typename L::Bits)values.v;
  if constexpr (L::count == 2) {
    return {L::from_bits(__builtin_shufflevector(a, slots, 0, 2)),
            L::from_bits(__builtin_shufflevector(a, slots, 1, 3))};
  } else if constexpr (L::count == 4) {
    return {L::from_bits(__builtin_shufflevector(a, slots, 0, 4, 1, 5)),
            L::from_bits(__builtin_shufflevector(a, slots, 2, 6, 3, 7))};
  } else {
    return {L::from_bits(__builtin_shufflevector(a, slots, 0, 8, 1, 9, 2, 10, 3, 11)),
            L::from_bits(__builtin_shufflevector(a, slots, 4, 12, 5, 13, 6, 14, 7, 15))};
  }
}

/// Calls work(half, part) for each of those two vectors that holds any of the cells of `cells`.
template <class L, bool is_whole, class Work>
inline void for_each_half(Part<L, is_whole> cells, const Work& work) {
  constexpr std::size_t in_a_half = L::count / 2;
  if (is_whole) {
    work(0, Part<L, true>{L::count});
    work(1, Part<L, true>{L::count});
  } else if (cells.count <= in_a_half) {
    work(0, Part<L, false>{2 * cells.count});
  } else {
    work(0, Part<L, true>{L::count});
    work(1, Part<L, false>{2 * (cells.count - in_a_half)});
  }
}

/// Only AVX-512 loads and stores part of a vector in one instruction.
template <class L, bool is_whole>
constexpr bool goes_by_vectors = is_whole || L::count == 8;

template <class L, bool is_whole>
inline void store_cells(Part<L, is_whole> cells, const L& values, const typename L::Bits& slots, Cell* to) {
  if constexpr (goes_by_vectors<L, is_whole>) {
    const std::array<L, 2> halves = as_cells(values, slots);
    for_each_half(cells, [&](int half, auto part) {
      part.store(halves[half], reinterpret_cast<double*>(to) + std::ptrdiff_t{half} * L::count);
    });
  } else {
#pragma GCC unroll 3
    for (std::size_t lane = 0; lane < L::count - 1; ++lane) {
      if (lane < cells.count) to[lane] = {values.v[lane], slots[lane]};
    }
  }
}

/// Whether the cells are, value for value, the n slots from `first`.
inline bool lie_at(const Cell* cells, std::size_t n, std::uint64_t first, const double* values) {
  const auto compare = []<class L>(const Cell* cells, std::size_t n, std::uint64_t first, const double* values) {
    using Bits = typename L::Bits;
    Bits slots;
    count_from<L>(first, slots);
    Bits differences{};
    std::uint64_t in_rest = 0;
    for_each_part<L>(n, [&]<bool is_whole>(std::size_t i, Part<L, is_whole> some) {
      if constexpr (goes_by_vectors<L, is_whole>) {
        const std::array<L, 2> expected = as_cells(L::load(values + i), slots);  // A tape may be read past its end.
        for_each_half(some, [&](int half, auto part) {
          const L found = part.load(reinterpret_cast<const double*>(cells + i) + std::ptrdiff_t{half} * L::count);
          differences |= (Bits)part.only(L::from_bits((Bits)found.v ^ (Bits)expected[half].v)).v;
        });
        slots += L::count;
      } else {
        for (; i < n; ++i) {
          in_rest |= (cells[i].slot ^ (first + i)) |
                     (std::bit_cast<std::uint64_t>(cells[i].value) ^ std::bit_cast<std::uint64_t>(values[i]));
        }
      }
    });
    return !Instructions<L::count>::any_bit(differences) && in_rest == 0;
  };
  return with_widest_lanes(compare, cells, n, first, values);
}

}  // namespace admb::simd
