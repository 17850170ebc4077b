// Macros that let a model's own function of single values take vectors too.
#pragma once

#include "fvar.hpp"

#define VECTORIZE1_t(f) ADMB_VECTORIZE(f)
#define VECTORIZE2_tt(f) ADMB_VECTORIZE(f)
#define VECTORIZE3_ttt(f) ADMB_VECTORIZE(f)
#define VECTORIZE4_tttt(f) ADMB_VECTORIZE(f)

/// The same where the last argument is an int, which is passed on as it is.
#define VECTORIZE3_tti(f)                                                                 \
  template <class A, class B, admb::If<admb::has_array<A, B>> = 0>                        \
  auto f(const A& a, const B& b, int last) {                                              \
    return admb::vectorised([&](const auto&... each) { return f(each..., last); }, a, b); \
  }
#define VECTORIZE4_ttti(f)                                                                   \
  template <class A, class B, class C, admb::If<admb::has_array<A, B, C>> = 0>               \
  auto f(const A& a, const B& b, const C& c, int last) {                                     \
    return admb::vectorised([&](const auto&... each) { return f(each..., last); }, a, b, c); \
  }
#define VECTORIZE6_ttttti(f)                                                                           \
  template <class A, class B, class C, class D, class E, admb::If<admb::has_array<A, B, C, D, E>> = 0> \
  auto f(const A& a, const B& b, const C& c, const D& d, const E& e, int last) {                       \
    return admb::vectorised([&](const auto&... each) { return f(each..., last); }, a, b, c, d, e);     \
  }
