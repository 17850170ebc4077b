#pragma once

#include <csignal>

namespace admb {

/// While one exists, Ctrl-C and a request to terminate are only noted, so that long work can end in good order. A
/// second Ctrl-C ends the program at once.
class Interruption {
 public:
  Interruption() : on_interrupt_(std::signal(SIGINT, note)), on_terminate_(std::signal(SIGTERM, note)) {}
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption() {
    std::signal(SIGINT, on_interrupt_);
    std::signal(SIGTERM, on_terminate_);
  }

  [[nodiscard]] static bool has_come() { return has_come_ != 0; }

 private:
  static void note(int signal) {
    has_come_ = 1;
    std::signal(SIGINT, signal == SIGINT ? SIG_DFL : note);
  }

  static inline volatile std::sig_atomic_t has_come_ = 0;
  void (*on_interrupt_)(int);
  void (*on_terminate_)(int);
};

}  // namespace admb
