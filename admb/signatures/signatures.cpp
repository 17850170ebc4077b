// Some models declare one of ADMB's functions again, with ADMB's own signature, and expect the library to define it.
// Most of our functions are templates, or take more general arguments, so this file defines each such signature.
// Nothing here is declared in a header, and only a model that needs one of them links this file.
#include <contrib.h>

#include "admb/base/replaceable.hpp"

#define ADMB_TAKES_1(Result, name, A) ADMB_SIGNATURE(Result, name, (A a), (a))
#define ADMB_TAKES_2(Result, name, A, B) ADMB_SIGNATURE(Result, name, (A a, B b), (a, b))
#define ADMB_TAKES_3(Result, name, A, B, C) ADMB_SIGNATURE(Result, name, (A a, B b, C c), (a, b, c))
#define ADMB_TAKES_4(Result, name, A, B, C, D) ADMB_SIGNATURE(Result, name, (A a, B b, C c, D d), (a, b, c, d))
#define ADMB_TAKES_5(Result, name, A, B, C, D, E) \
  ADMB_SIGNATURE(Result, name, (A a, B b, C c, D d, E e), (a, b, c, d, e))
#define ADMB_TAKES_6(Result, name, A, B, C, D, E, F) \
  ADMB_SIGNATURE(Result, name, (A a, B b, C c, D d, E e, F f), (a, b, c, d, e, f))
#define ADMB_TAKES_7(Result, name, A, B, C, D, E, F, G) \
  ADMB_SIGNATURE(Result, name, (A a, B b, C c, D d, E e, F f, G g), (a, b, c, d, e, f, g))

#define ADMB_JOINED(a, b) a##b
#define ADMB_RELAY(line) ADMB_JOINED(relay_, line)

// NOLINTBEGIN(performance-unnecessary-value-param)

// First a relay for each, while its name still stands for the general forms alone.
#define ADMB_SIGNATURE(Result, name, parameters, arguments) \
  static Result ADMB_RELAY(__LINE__) parameters { return static_cast<Result>(name arguments); }
#include "admb/signatures/signatures.inc"
#undef ADMB_SIGNATURE

#define ADMB_SIGNATURE(Result, name, parameters, arguments) \
  ADMB_REPLACEABLE Result name parameters { return ADMB_RELAY(__LINE__) arguments; }
#include "admb/signatures/signatures.inc"

// NOLINTEND(performance-unnecessary-value-param)
