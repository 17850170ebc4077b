#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

/// Doubles that move together, in 2, 4 or 8 lanes, with their arithmetic. lanes.hpp adds the elementary functions.
namespace admb::simd {

#ifdef ADMB_SANITIZED
#define ADMB_INLINE inline  // With a sanitizer's checks in every copy, inlined kernels take minutes to compile.
#else
#define ADMB_INLINE [[gnu::always_inline]] inline
#endif

// A sanitized build has the portable versions alone, which are thereby tested on every machine.
#if defined(__x86_64__) && !defined(ADMB_SANITIZED)
#define ADMB_AVX2_VERSIONS
#endif

/// The compiler's vectors of N elements.
template <int N>
struct Vectors;
#define ADMB_VECTORS(N, ...)                                             \
  template <>                                                            \
  struct Vectors<N> {                                                    \
    using Doubles = double __attribute__((vector_size(8 * (N))));        \
    using Integers = std::int64_t __attribute__((vector_size(8 * (N)))); \
    using Bits = std::uint64_t __attribute__((vector_size(8 * (N))));    \
    static constexpr Bits positions{__VA_ARGS__};                        \
  }
ADMB_VECTORS(2, 0, 1);
ADMB_VECTORS(4, 0, 1, 2, 3);
ADMB_VECTORS(8, 0, 1, 2, 3, 4, 5, 6, 7);
#undef ADMB_VECTORS

enum class Relation { less, at_most, equal, unequal };

/// What an instruction set has a way of its own to do; wide_lanes.hpp has that of AVX-512. Results go out by reference,
/// because code for one instruction set returns a vector in another way than code for the next.
template <int N>
struct Instructions {
  using Doubles = typename Vectors<N>::Doubles;
  using Truths = typename Vectors<N>::Integers;

  ADMB_INLINE static void broadcast(double x, Doubles& result) { result = x - Doubles{}; }
  template <Relation relation>
  ADMB_INLINE static void compare(const Doubles& a, const Doubles& b, Truths& result) {
    if constexpr (relation == Relation::less) result = (Truths)(a < b);
    if constexpr (relation == Relation::at_most) result = (Truths)(a <= b);
    if constexpr (relation == Relation::equal) result = (Truths)(a == b);
    if constexpr (relation == Relation::unequal) result = (Truths)(a != b);
  }
  ADMB_INLINE static void choose(const Truths& test, const Doubles& yes, const Doubles& no, Doubles& result) {
    result = (Doubles)((test & (Truths)yes) | (~test & (Truths)no));
  }
  ADMB_INLINE static bool any(const Truths& test) { return (test[0] | test[1] | test[N - 2] | test[N - 1]) != 0; }
  ADMB_INLINE static bool any_bit(const typename Vectors<N>::Bits& bits) { return any((Truths)bits); }
  ADMB_INLINE static void first(std::size_t n, Truths& result) {
    const Truths count = static_cast<std::int64_t>(n) - Truths{};
    result = (Truths)((Truths)Vectors<N>::positions < count);
  }
  ADMB_INLINE static void load(const double* from, std::size_t n, Doubles& result) {
    if constexpr (N == 2) {
      result = Doubles{from[0], from[n - 1]};
    } else {
      result = Doubles{from[0], from[n > 1 ? 1 : 0], from[n > 2 ? 2 : n - 1], from[n - 1]};
    }
  }
  ADMB_INLINE static void store(const Doubles& lanes, double* to, std::size_t n) {
    to[0] = lanes[0];
    if (n > 1) to[1] = lanes[1];
    if constexpr (N == 4) {
      if (n > 2) to[2] = lanes[2];
      if (n > 3) to[3] = lanes[3];
    }
  }
  ADMB_INLINE static void sqrt(const Doubles& x, Doubles& result) {  // The compiler makes one instruction of this.
    if constexpr (N == 2) {
      result = Doubles{std::sqrt(x[0]), std::sqrt(x[1])};
    } else {
      result = Doubles{std::sqrt(x[0]), std::sqrt(x[1]), std::sqrt(x[2]), std::sqrt(x[3])};
    }
  }
};

template <int N>
struct LanesOf;

/// The outcome of a comparison, lane by lane.
template <int N>
struct MaskOf {
  using Chosen = LanesOf<N>;
  using Truths = typename Instructions<N>::Truths;
  Truths bits;

  /// True in the first n lanes, where n is at most N.
  ADMB_INLINE static MaskOf first(std::size_t n) {
    MaskOf result;
    Instructions<N>::first(n, result.bits);
    return result;
  }

  ADMB_INLINE friend MaskOf operator&(const MaskOf& a, const MaskOf& b) { return {Truths(a.bits & b.bits)}; }
  ADMB_INLINE friend MaskOf operator|(const MaskOf& a, const MaskOf& b) { return {Truths(a.bits | b.bits)}; }
  ADMB_INLINE friend MaskOf operator!(const MaskOf& a) { return {Truths(~a.bits)}; }
};

template <int N>
struct LanesOf {
  static constexpr int count = N;
  using Doubles = typename Vectors<N>::Doubles;
  using Bits = typename Vectors<N>::Bits;
  using Mask = MaskOf<N>;
  Doubles v;

  LanesOf() = default;
  ADMB_INLINE LanesOf(double x) { Instructions<N>::broadcast(x, v); }
  ADMB_INLINE explicit LanesOf(const Doubles& lanes) : v(lanes) {}
  ADMB_INLINE static LanesOf from_bits(const Bits& bits) { return LanesOf((Doubles)bits); }

  ADMB_INLINE static LanesOf load(const double* from) {
    LanesOf result;
    std::memcpy(&result.v, from, sizeof result.v);
    return result;
  }
  /// Loads 1 to N values; the last fills the lanes that are left.
  ADMB_INLINE static LanesOf load(const double* from, std::size_t n) {
    LanesOf result;
    Instructions<N>::load(from, n, result.v);
    return result;
  }
  ADMB_INLINE void store(double* to) const { std::memcpy(to, &v, sizeof v); }
  /// Stores the first 1 to N lanes.
  ADMB_INLINE void store(double* to, std::size_t n) const { Instructions<N>::store(v, to, n); }

  [[nodiscard]] ADMB_INLINE double sum() const {
    if constexpr (N == 2) {
      return v[0] + v[1];
    } else if constexpr (N == 4) {
      return (v[0] + v[1]) + (v[2] + v[3]);
    } else {
      return ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]));
    }
  }

  // As friends, these take a plain number on either side.
#define ADMB_ARITHMETIC(op)                                                                                  \
  ADMB_INLINE friend LanesOf operator op(const LanesOf& a, const LanesOf& b) { return LanesOf(a.v op b.v); } \
  ADMB_INLINE friend LanesOf& operator op##=(LanesOf& a, const LanesOf& b) { return a = a op b; }
  ADMB_ARITHMETIC(+)
  ADMB_ARITHMETIC(-)
  ADMB_ARITHMETIC(*)
  ADMB_ARITHMETIC(/)
#undef ADMB_ARITHMETIC
  ADMB_INLINE friend LanesOf operator-(const LanesOf& a) { return LanesOf(-a.v); }

#define ADMB_COMPARISON(op, relation, left, right)                                           \
  ADMB_INLINE friend Mask operator op(const LanesOf& a, const LanesOf& b) {                  \
    Mask result;                                                                             \
    Instructions<N>::template compare<Relation::relation>((left).v, (right).v, result.bits); \
    return result;                                                                           \
  }
  ADMB_COMPARISON(<, less, a, b)
  ADMB_COMPARISON(<=, at_most, a, b)
  ADMB_COMPARISON(>, less, b, a)
  ADMB_COMPARISON(>=, at_most, b, a)
  ADMB_COMPARISON(==, equal, a, b)
  ADMB_COMPARISON(!=, unequal, a, b)
#undef ADMB_COMPARISON

  ADMB_INLINE friend LanesOf fmin(const LanesOf& a, const LanesOf& b) { return choose(b < a, b, a); }
  ADMB_INLINE friend LanesOf fmax(const LanesOf& a, const LanesOf& b) { return choose(b > a, b, a); }
  ADMB_INLINE friend LanesOf pow(const LanesOf& x, const LanesOf& y) { return power(x, y); }
  ADMB_INLINE friend LanesOf atan2(const LanesOf& y, const LanesOf& x) {
    LanesOf result = 0.0;
    for (int lane = 0; lane < N; ++lane) result.v[lane] = std::atan2(y.v[lane], x.v[lane]);
    return result;
  }
};

template <int N>
ADMB_INLINE LanesOf<N> choose(const MaskOf<N>& test, const typename MaskOf<N>::Chosen& yes,
                              const typename MaskOf<N>::Chosen& no) {
  LanesOf<N> result;
  Instructions<N>::choose(test.bits, yes.v, no.v, result.v);
  return result;
}
ADMB_INLINE double choose(bool test, double yes, double no) { return test ? yes : no; }

template <int N>
ADMB_INLINE bool any(const MaskOf<N>& test) {
  return Instructions<N>::any(test.bits);
}
ADMB_INLINE bool any(bool test) { return test; }

/// The width of AVX2, for code that has only one.
using Lanes = LanesOf<4>;
using Mask = MaskOf<4>;
using Doubles = Vectors<4>::Doubles;
using Integers = Vectors<4>::Integers;
using Bits = Vectors<4>::Bits;

}  // namespace admb::simd
