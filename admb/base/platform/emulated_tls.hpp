#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

/// MinGW's GCC turns each use of a thread_local into a call that takes a lock, and recording one operation makes
/// several. Nearly all come from a program's first thread, so windows_tls.cpp answers those from this table.
namespace admb::platform {

/// What the compiler makes for each thread_local variable.
struct EmulatedVariable {
  std::size_t size, alignment;
  std::uintptr_t number;  ///< From 1, in the order of first use by any thread; 0 until then.
  const void* first_value;
};

/// One thread's addresses of those variables. They never change while the thread lives.
class EmulatedAddresses {
 public:
  /// `look_up` is the compiler's own function, which also numbers the variable.
  void* find(EmulatedVariable* variable, void* (*look_up)(EmulatedVariable*)) {
    if (const std::uintptr_t number = number_of(variable); number < known_.size() && known_[number] != nullptr)
      return known_[number];
    void* address = look_up(variable);
    if (const std::uintptr_t number = number_of(variable); number < known_.size()) known_[number] = address;
    return address;
  }

 private:
  static std::uintptr_t number_of(const EmulatedVariable* variable) {
    return __atomic_load_n(&variable->number, __ATOMIC_RELAXED);
  }

  std::array<void*, 256> known_{};
};

}  // namespace admb::platform
