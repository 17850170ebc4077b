#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace admb {

/// Naps that grow while nothing happens, so that short jobs wait little and long ones are seldom disturbed.
class Naps {
 public:
  void take() {
    std::this_thread::sleep_for(next_);
    next_ = std::min(next_ + growth, longest);
  }
  void note_event() { next_ = shortest; }

 private:
  static constexpr std::chrono::microseconds shortest{200}, growth{20}, longest{20000};

  std::chrono::microseconds next_ = shortest;
};

}  // namespace admb
