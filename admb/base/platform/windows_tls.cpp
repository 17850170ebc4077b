// Nothing here calls this function: `admb` tells MinGW's linker to put it before the compiler's own, in a program but
// not in a library, whose first thread may end. See emulated_tls.hpp.
#if defined(__MINGW32__) && !defined(__clang__)

// GCC takes MinGW's read of the thread's block, at an offset from a segment register, for a read near address 0.
#pragma GCC diagnostic ignored "-Warray-bounds"
#include <windows.h>

#include "admb/base/platform/emulated_tls.hpp"

using admb::platform::EmulatedVariable;

namespace {

const void* const first_thread = NtCurrentTeb();  // Null until the program's variables are initialised.
constinit admb::platform::EmulatedAddresses addresses_of_first_thread;

}  // namespace

extern "C" void* __real___emutls_get_address(EmulatedVariable* variable);

extern "C" void* __wrap___emutls_get_address(EmulatedVariable* variable) {
  if (NtCurrentTeb() != first_thread) return __real___emutls_get_address(variable);
  return addresses_of_first_thread.find(variable, __real___emutls_get_address);
}

#endif
