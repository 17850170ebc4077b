#pragma once

#include "admb/simd/lanes.hpp"

#ifdef ADMB_AVX2_VERSIONS
#include <immintrin.h>
#endif

/// Hot loops are written once, for any LanesOf<N>, and compiled for each instruction set in the width that suits it.
namespace admb::simd {

/// For NEON and SSE2, which every ARM64 and x86-64 processor has. Their registers hold two doubles. Clang gives four
/// lanes two registers, which hides the latency of a long formula; GCC would compare them one by one.
#ifdef __clang__
using BaselineLanes = LanesOf<4>;
#else
using BaselineLanes = LanesOf<2>;
#endif

#ifdef ADMB_AVX2_VERSIONS
#define ADMB_AVX512 gnu::target("avx512f,avx512dq,avx512vl,avx2,fma,bmi2")

template <>
struct Instructions<8> {
  using Doubles = Vectors<8>::Doubles;
  using Truths = __mmask8;

  // GCC would fill the lanes one by one in a function that it has not yet inlined into code for AVX-512.
  [[ADMB_AVX512]] static void broadcast(double x, Doubles& result) { result = _mm512_set1_pd(x); }
  template <Relation relation>
  [[ADMB_AVX512]] static void compare(const Doubles& a, const Doubles& b, Truths& result) {
    constexpr int predicate = relation == Relation::less      ? _CMP_LT_OQ
                              : relation == Relation::at_most ? _CMP_LE_OQ
                              : relation == Relation::equal   ? _CMP_EQ_OQ
                                                              : _CMP_NEQ_UQ;
    result = _mm512_cmp_pd_mask(a, b, predicate);
  }
  [[ADMB_AVX512]] static void choose(const Truths& test, const Doubles& yes, const Doubles& no, Doubles& result) {
    result = _mm512_mask_blend_pd(test, no, yes);
  }
  static bool any(const Truths& test) { return test != 0; }
  [[ADMB_AVX512]] static bool any_bit(const Vectors<8>::Bits& bits) {
    return _mm512_test_epi64_mask((__m512i)bits, (__m512i)bits) != 0;
  }
  static void first(std::size_t n, Truths& result) { result = first(n); }
  [[ADMB_AVX512]] static void load(const double* from, std::size_t n, Doubles& result) {
    result = _mm512_mask_loadu_pd(_mm512_set1_pd(from[n - 1]), first(n), from);
  }
  [[ADMB_AVX512]] static void store(const Doubles& lanes, double* to, std::size_t n) {
    _mm512_mask_storeu_pd(to, first(n), lanes);
  }
  [[ADMB_AVX512]] static void sqrt(const Doubles& x, Doubles& result) { result = _mm512_maskz_sqrt_pd(first(8), x); }

 private:
  static Truths first(std::size_t n) { return static_cast<Truths>((1U << n) - 1); }
};

/// The most lanes that this CPU has. Tests lower it, to reach the other versions.
inline int widest_lanes = [] {
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 2;
  const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                          __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("bmi2");
#ifdef __clang__
  // Its `flatten` reaches only the outermost calls, and what is left out would make a call for each comparison.
  constexpr bool inlines_all = false;
#else
  constexpr bool inlines_all = true;
#endif
  return has_avx512 && inlines_all ? 8 : 4;
}();

template <class Function, class... Arguments>
[[ADMB_AVX512, gnu::flatten]] auto in_avx512(Function function, Arguments... arguments) {
  return function.template operator()<LanesOf<8>>(arguments...);
}

template <class Function, class... Arguments>
[[gnu::target("avx2,fma"), gnu::flatten]] auto in_avx2(Function function, Arguments... arguments) {
  return function.template operator()<LanesOf<4>>(arguments...);
}
#else
inline int widest_lanes = 2;
#endif

template <class Function, class... Arguments>
[[gnu::noinline]] auto in_baseline(Function function, Arguments... arguments) {
  return function.template operator()<BaselineLanes>(arguments...);
}

/// Calls function.operator()<L>(arguments...), where L is the widest lanes of this CPU, compiled with all that it calls
/// for their instruction set. For short work, let the function capture nothing: arguments stay in registers.
/// Within it, call no lambda from an ADMB_INLINE function: GCC would leave that lambda's instructions as calls.
template <class Function, class... Arguments>
ADMB_INLINE auto with_widest_lanes(const Function& function, Arguments... arguments) {
#ifdef ADMB_AVX2_VERSIONS
  if (widest_lanes == 8) return in_avx512(function, arguments...);
  if (widest_lanes == 4) return in_avx2(function, arguments...);
#endif
  return in_baseline(function, arguments...);
}

/// A vector's worth of a run of elements, or the fewer that are left at its end. Loads and stores touch no others.
template <class L, bool is_whole>
struct Part {
  std::size_t count;

  [[nodiscard]] ADMB_INLINE L load(const double* from) const { return is_whole ? L::load(from) : L::load(from, count); }
  ADMB_INLINE void store(const L& lanes, double* to) const {
    return is_whole ? lanes.store(to) : lanes.store(to, count);
  }
  /// With zeros in the lanes that are not in use.
  [[nodiscard]] ADMB_INLINE L only(const L& lanes) const {
    return is_whole ? lanes : choose(L::Mask::first(count), lanes, 0.0);
  }
};

/// Calls work(i, part) for each part of n elements, where i is its first.
template <class L, class Work>
inline void for_each_part(std::size_t n, const Work& work) {
  std::size_t i = 0;
  for (; i + L::count <= n; i += L::count) work(i, Part<L, true>{L::count});
  if (i < n) work(i, Part<L, false>{n - i});
}

}  // namespace admb::simd
