#pragma once

#include "admb/simd/lane_types.hpp"

/// What `real` is on the CPU: doubles that move together. opencl_kernels/real.cl is its twin on a device.
/// The functions here are inlined into the loops that use them, which a library's cannot be. They are also faster than
/// SLEEF's; docs/performance.md has the figures.
namespace admb::simd {

template <int N>
ADMB_INLINE LanesOf<N> fabs(const LanesOf<N>& x) {
  return LanesOf<N>::from_bits((typename Vectors<N>::Bits)x.v & 0x7fffffffffffffffU);
}

template <int N>
ADMB_INLINE LanesOf<N> sqrt(const LanesOf<N>& x) {
  LanesOf<N> result;
  Instructions<N>::sqrt(x.v, result.v);
  return result;
}

/// log(2) in two parts, of which the first has so few bits that its product with an exponent is exact.
constexpr double log_2_high = 0x1.62e42fee00000p-1, log_2_low = 0x1.a39ef35793c76p-33;

/// exp(x + rest) as 2^n (1 + excess), where `rest` is tiny. x = n log(2) + r with |r| <= log(2) / 2, and the excess is
/// a Taylor series in r.
template <class L>
struct Exponential {
  static constexpr double round_to_integer = 0x1.8p52;

  ADMB_INLINE explicit Exponential(const L& x, const L& rest = -0.0)
      : shifted(x * 1.4426950408889634 + round_to_integer) {
    const L n = shifted - round_to_integer;
    const L r = (x - n * log_2_high) - n * log_2_low + rest;
    const L r2 = r * r;
    const L r4 = r2 * r2;
    const L low = (1.0 / 2 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120));
    const L middle = (1.0 / 720 + r * (1.0 / 5040)) + r2 * (1.0 / 40320 + r * (1.0 / 362880));
    const L high = (1.0 / 3628800 + r * (1.0 / 39916800)) + r2 * (1.0 / 479001600 + r * (1.0 / 6227020800.0));
    excess = r + r2 * (low + r4 * (middle + r4 * high));
  }

  /// y 2^n, in two factors, so that overflow and subnormal results come out by themselves.
  [[nodiscard]] ADMB_INLINE L scaled(const L& y) const {
    using Bits = typename L::Bits;
    const Bits biased = (Bits)shifted.v - (Bits)L(round_to_integer - 2046).v;
    const Bits half = biased >> 1U;
    return y * L::from_bits(half << 52U) * L::from_bits((biased - half) << 52U);
  }

  L shifted;  ///< Its last bits are n.
  L excess;
};

/// Within 1 ulp.
template <int N>
ADMB_INLINE LanesOf<N> exp(const LanesOf<N>& x) {
  const Exponential<LanesOf<N>> parts(fmax(fmin(x, 710.0), -746.0));
  return parts.scaled(1.0 + parts.excess);
}

/// Within 4 ulp, from exp(2 |x|) - 1.
template <int N>
ADMB_INLINE LanesOf<N> tanh(const LanesOf<N>& x) {
  using L = LanesOf<N>;
  constexpr double saturated = 20;  // From here on the result rounds to 1.
  const Exponential<L> parts(2.0 * fmin(fabs(x), saturated));
  const L scale = parts.scaled(1.0);
  const L less_one = scale * parts.excess + (scale - 1.0);
  const auto sign = (typename L::Bits)x.v & 0x8000000000000000U;
  return L::from_bits((typename L::Bits)(less_one / (less_one + 2.0)).v | sign);
}

/// The logarithm of a normal, positive number, as n log(2) + s (2 + series). x = 2^n (1 + f) with 1 + f between the
/// roots of 1/2 and 2, s = f / (2 + f), and the series is that of 2 atanh(s).
template <class L>
struct Logarithm {
  /// x has been multiplied by 2 to the power `scaled_by`.
  ADMB_INLINE explicit Logarithm(const L& x, const L& scaled_by = 0.0) {
    constexpr std::uint64_t root_half = 0x3fe6a09e667f3bcdU;
    const auto bits = (typename L::Bits)x.v + (0x3ff0000000000000U - root_half);
    n = L::from_bits((bits >> 52U) | 0x4330000000000000U) - (scaled_by + (0x1p52 + 1023));
    f = L::from_bits((bits & 0x000fffffffffffffU) + root_half) - 1.0;
    s = f / (2.0 + f);
    const L z = s * s;
    const L z2 = z * z;
    const L z4 = z2 * z2;
    const L low = (2.0 / 3 + z * (2.0 / 5)) + z2 * (2.0 / 7 + z * (2.0 / 9));
    const L high = (2.0 / 11 + z * (2.0 / 13)) + z2 * (2.0 / 15 + z * (2.0 / 17));
    series = z * (low + z4 * (high + z4 * (2.0 / 19 + z * (2.0 / 21))));
  }

  L n, f, s, series;
};

/// Within 1 ulp.
template <int N>
ADMB_INLINE LanesOf<N> log(const LanesOf<N>& x) {
  using L = LanesOf<N>;
  const MaskOf<N> subnormal = x < 0x1p-1022;
  const auto [n, f, s, series] = Logarithm<L>(choose(subnormal, x * 0x1p54, x), choose(subnormal, 54.0, 0.0));
  const L result = n * log_2_high + (f - (s * (f - series) - n * log_2_low));
  return choose((x > 0.0) & (x < HUGE_VAL), result, choose(x < 0.0, -NAN, (x - 1.0) * HUGE_VAL));
}

template <int N>
ADMB_INLINE LanesOf<N> log1p(const LanesOf<N>& x) {
  const LanesOf<N> sum = 1.0 + x;
  return log(sum) + choose((sum > 0.0) & (sum < HUGE_VAL), (x - (sum - 1.0)) / sum, 0.0);
}

/// The first 26 bits of x. The product of two such numbers is exact, with or without a fused multiply-add.
template <int N>
ADMB_INLINE LanesOf<N> leading_half(const LanesOf<N>& x) {
  return LanesOf<N>::from_bits((typename Vectors<N>::Bits)x.v & 0xfffffffff8000000U);
}

/// pow(x, y), as exp(y log(x)) with the logarithm and the product in two doubles each. It is within 2 ulp while
/// |y log(x)| is at most 16. Lanes beyond that, and those whose x is not normal and positive, go to the C library.
template <int N>
ADMB_INLINE LanesOf<N> power(const LanesOf<N>& x, const LanesOf<N>& y) {
  using L = LanesOf<N>;
  constexpr double largest_exponent = 16;
  const auto [n, f, s, series] = Logarithm<L>(x);
  // What s_high lacks of f / (2 + f), where 1 / (2 + f) = (1 - s) / 2.
  const L s_high = leading_half(s);
  const L f_high = leading_half(f);
  const L s_low = (((f - 2.0 * s_high) - s_high * f_high) - s_high * (f - f_high)) * (0.5 - 0.5 * s);
  const L small = s * series + 2.0 * s_low + n * log_2_low;
  const L log_high = leading_half(n * log_2_high + 2.0 * s_high + small);
  const L log_low = ((n * log_2_high - log_high) + 2.0 * s_high) + small;
  const L y_high = leading_half(y);
  const L exponent = y_high * log_high;
  const Exponential<L> parts(exponent, (y - y_high) * log_high + y * log_low);
  L result = parts.scaled(1.0 + parts.excess);

  const MaskOf<N> is_usual = (x >= 0x1p-1022) & (x < HUGE_VAL) & (fabs(exponent) <= largest_exponent);
  if (!any(!is_usual)) return result;
  const L is_done = choose(is_usual, 1.0, 0.0);
  for (int lane = 0; lane < N; ++lane) {
    if (is_done.v[lane] == 0) result.v[lane] = std::pow(x.v[lane], y.v[lane]);
  }
  return result;
}

// The rest of OpenCL C's functions that kernels may use go lane by lane; the compiler vectorises floor.
#define ADMB_BY_LANE(name)                                                                              \
  using std::name;                                                                                      \
  template <int N>                                                                                      \
  ADMB_INLINE LanesOf<N> name(const LanesOf<N>& x) {                                                    \
    LanesOf<N> result = x;                                                                              \
    _Pragma("GCC unroll 8") for (int lane = 0; lane < N; ++lane) result.v[lane] = std::name(x.v[lane]); \
    return result;                                                                                      \
  }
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
ADMB_BY_LANE(erf)
ADMB_BY_LANE(erfc)
#undef ADMB_BY_LANE

using std::atan2;
using std::exp;
using std::fabs;
using std::fmax;
using std::fmin;
using std::log;
using std::log1p;
using std::pow;
using std::sqrt;
using std::tanh;

/// with_best_instructions(f) calls f(), compiled with all that it calls for AVX2 if this CPU has that.
/// wide_lanes.hpp has the same for code that can work in any number of lanes.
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
