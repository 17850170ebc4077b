#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

/// What `real` is on the CPU: four doubles that move together. opencl_kernels/real.cl is its twin on a device.
namespace admb::simd {

using Doubles = double __attribute__((vector_size(32)));
using Integers = std::int64_t __attribute__((vector_size(32)));
using Bits = std::uint64_t __attribute__((vector_size(32)));

#ifdef ADMB_SANITIZED
#define ADMB_INLINE inline  // With a sanitizer's checks in every copy, inlined kernels take minutes to compile.
#else
#define ADMB_INLINE [[gnu::always_inline]] inline
#endif

// A sanitized build has the portable versions alone, which are thereby tested on every machine.
#if defined(__x86_64__) && !defined(ADMB_SANITIZED)
#define ADMB_AVX2_VERSIONS
#endif

/// The outcome of a comparison, lane by lane.
struct Mask {
  Integers bits;
};

struct Lanes {
  static constexpr int count = 4;
  Doubles v;

  Lanes() = default;
  ADMB_INLINE Lanes(double x) : v(x - Doubles{}) {}
  ADMB_INLINE explicit Lanes(const Doubles& lanes) : v(lanes) {}

  ADMB_INLINE static Lanes load(const double* from) {
    Lanes result;
    std::memcpy(&result.v, from, sizeof result.v);
    return result;
  }
  /// Loads 1 to 4 values; the last fills the lanes that are left.
  ADMB_INLINE static Lanes load(const double* from, std::size_t n) {
    return Lanes(Doubles{from[0], from[n > 1 ? 1 : 0], from[n > 2 ? 2 : n - 1], from[n > 3 ? 3 : n - 1]});
  }
  ADMB_INLINE void store(double* to) const { std::memcpy(to, &v, sizeof v); }
  [[nodiscard]] ADMB_INLINE double sum() const { return (v[0] + v[1]) + (v[2] + v[3]); }
};

#define ADMB_ARITHMETIC(op)                                                                   \
  ADMB_INLINE Lanes operator op(const Lanes& a, const Lanes& b) { return Lanes(a.v op b.v); } \
  ADMB_INLINE Lanes& operator op##=(Lanes& a, const Lanes& b) { return a = a op b; }
ADMB_ARITHMETIC(+)
ADMB_ARITHMETIC(-)
ADMB_ARITHMETIC(*)
ADMB_ARITHMETIC(/)
#undef ADMB_ARITHMETIC

#define ADMB_COMPARISON(op) \
  ADMB_INLINE Mask operator op(const Lanes& a, const Lanes& b) { return {(Integers)(a.v op b.v)}; }
ADMB_COMPARISON(<)
ADMB_COMPARISON(<=)
ADMB_COMPARISON(>)
ADMB_COMPARISON(>=)
ADMB_COMPARISON(==)
ADMB_COMPARISON(!=)
#undef ADMB_COMPARISON

ADMB_INLINE Lanes operator-(const Lanes& a) { return Lanes(-a.v); }
ADMB_INLINE Mask operator&(const Mask& a, const Mask& b) { return {a.bits & b.bits}; }
ADMB_INLINE Mask operator|(const Mask& a, const Mask& b) { return {a.bits | b.bits}; }
ADMB_INLINE Mask operator!(const Mask& a) { return {~a.bits}; }

ADMB_INLINE Lanes choose(const Mask& test, const Lanes& yes, const Lanes& no) {
  return Lanes((Doubles)((test.bits & (Integers)yes.v) | (~test.bits & (Integers)no.v)));
}
ADMB_INLINE double choose(bool test, double yes, double no) { return test ? yes : no; }

ADMB_INLINE Lanes fabs(const Lanes& x) { return Lanes((Doubles)((Bits)x.v & 0x7fffffffffffffffU)); }
ADMB_INLINE Lanes fmin(const Lanes& a, const Lanes& b) { return choose(b < a, b, a); }
ADMB_INLINE Lanes fmax(const Lanes& a, const Lanes& b) { return choose(b > a, b, a); }

/// Within 1 ulp. x = 2^n e^r with |r| <= log(2) / 2, and a Taylor series for e^r.
ADMB_INLINE Lanes exp(const Lanes& argument) {
  constexpr double round_to_integer = 0x1.8p52;
  const Lanes x = fmax(fmin(argument, 710.0), -746.0);
  const Lanes shifted = x * 1.4426950408889634 + round_to_integer;
  const Lanes n = shifted - round_to_integer;
  const Lanes r = (x - n * 0x1.62e42fee00000p-1) - n * 0x1.a39ef35793c76p-33;
  const Lanes r2 = r * r;
  const Lanes r4 = r2 * r2;
  const Lanes low = (1.0 / 2 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120));
  const Lanes middle = (1.0 / 720 + r * (1.0 / 5040)) + r2 * (1.0 / 40320 + r * (1.0 / 362880));
  const Lanes high = (1.0 / 3628800 + r * (1.0 / 39916800)) + r2 * (1.0 / 479001600 + r * (1.0 / 6227020800.0));
  const Lanes series = 1.0 + (r + r2 * (low + r4 * (middle + r4 * high)));
  // 2^n in two factors, so that overflow and subnormal results come out by themselves.
  const Bits biased = (Bits)shifted.v - (Bits)Lanes(round_to_integer - 2046).v;
  const Bits half = biased >> 1U;
  return series * Lanes((Doubles)(half << 52U)) * Lanes((Doubles)((biased - half) << 52U));
}

/// Within 1 ulp. x = 2^n (1 + f) with 1 + f between the roots of 1/2 and 2, and the series of atanh(f / (2 + f)).
ADMB_INLINE Lanes log(const Lanes& x) {
  constexpr std::uint64_t root_half = 0x3fe6a09e667f3bcdU;
  const Mask subnormal = x < 0x1p-1022;
  const Bits bits = (Bits)choose(subnormal, x * 0x1p54, x).v + (0x3ff0000000000000U - root_half);
  const Lanes n =
      Lanes((Doubles)((bits >> 52U) | 0x4330000000000000U)) - choose(subnormal, 0x1p52 + 1023 + 54, 0x1p52 + 1023);
  const Lanes f = Lanes((Doubles)((bits & 0x000fffffffffffffU) + root_half)) - 1.0;
  const Lanes s = f / (2.0 + f);
  const Lanes z = s * s;
  const Lanes z2 = z * z;
  const Lanes z4 = z2 * z2;
  const Lanes low = (2.0 / 3 + z * (2.0 / 5)) + z2 * (2.0 / 7 + z * (2.0 / 9));
  const Lanes high = (2.0 / 11 + z * (2.0 / 13)) + z2 * (2.0 / 15 + z * (2.0 / 17));
  const Lanes series = z * (low + z4 * (high + z4 * (2.0 / 19 + z * (2.0 / 21))));
  const Lanes result = n * 0x1.62e42fee00000p-1 + (f - (s * (f - series) - n * 0x1.a39ef35793c76p-33));
  const Lanes otherwise((Doubles)((Integers)((x - 1.0) * HUGE_VAL).v | (x < 0.0).bits));  // All ones is a NaN.
  return choose((x > 0.0) & (x < HUGE_VAL), result, otherwise);
}

ADMB_INLINE Lanes log1p(const Lanes& x) {
  const Lanes sum = 1.0 + x;
  return log(sum) + choose((sum > 0.0) & (sum < HUGE_VAL), (x - (sum - 1.0)) / sum, 0.0);
}

// The rest of OpenCL C's functions that kernels may use go lane by lane; the compiler vectorises sqrt and floor.
#define ADMB_BY_LANE(name)                                                                             \
  using std::name;                                                                                     \
  ADMB_INLINE Lanes name(const Lanes& x) {                                                             \
    return Lanes(Doubles{std::name(x.v[0]), std::name(x.v[1]), std::name(x.v[2]), std::name(x.v[3])}); \
  }
ADMB_BY_LANE(sqrt)
ADMB_BY_LANE(floor)
ADMB_BY_LANE(expm1)
ADMB_BY_LANE(sin)
ADMB_BY_LANE(cos)
ADMB_BY_LANE(tan)
ADMB_BY_LANE(asin)
ADMB_BY_LANE(acos)
ADMB_BY_LANE(atan)
ADMB_BY_LANE(log10)
ADMB_BY_LANE(sinh)
ADMB_BY_LANE(cosh)
ADMB_BY_LANE(tanh)
ADMB_BY_LANE(erf)
ADMB_BY_LANE(erfc)
#undef ADMB_BY_LANE

#define ADMB_BY_LANE(name)                                                                                         \
  using std::name;                                                                                                 \
  ADMB_INLINE Lanes name(const Lanes& x, const Lanes& y) {                                                         \
    return Lanes(Doubles{name(x.v[0], y.v[0]), name(x.v[1], y.v[1]), name(x.v[2], y.v[2]), name(x.v[3], y.v[3])}); \
  }
ADMB_BY_LANE(pow)
ADMB_BY_LANE(atan2)
#undef ADMB_BY_LANE

using std::exp;
using std::fabs;
using std::fmax;
using std::fmin;
using std::log;
using std::log1p;

/// with_best_instructions(f) calls f(), compiled with all that it calls for the widest vectors that this CPU has.
#ifdef ADMB_AVX2_VERSIONS
inline const bool has_avx2 = (__builtin_cpu_init(), __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"));

template <class Function>
[[gnu::target("avx2,fma"), gnu::flatten]] auto with_avx2(const Function& function) {
  return function();
}
#endif

template <class Function>
ADMB_INLINE auto with_best_instructions(const Function& function) {
#ifdef ADMB_AVX2_VERSIONS
  if (has_avx2) return with_avx2(function);
#endif
  return function();
}

}  // namespace admb::simd
