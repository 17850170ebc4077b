#pragma once

#include "admb/simd/lanes.hpp"

namespace admb::simd {

/// Like with_best_instructions, for work so short that its arguments must stay in registers.
template <auto function>
struct Versions;

template <class Result, class... Arguments, Result (*function)(Arguments...)>
struct Versions<function> {
#ifdef ADMB_AVX2_VERSIONS
  [[gnu::target("avx2,fma"), gnu::flatten]] static Result for_avx2(Arguments... arguments) {
    return function(arguments...);
  }
#endif
  [[gnu::noinline]] static Result for_any(Arguments... arguments) { return function(arguments...); }

  static Result best(Arguments... arguments) {
#ifdef ADMB_AVX2_VERSIONS
    if (has_avx2) [[likely]]
      return for_avx2(arguments...);
#endif
    return for_any(arguments...);
  }
};

}  // namespace admb::simd
