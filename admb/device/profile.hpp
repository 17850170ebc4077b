#pragma once

#include <chrono>
#include <string>

#include "admb/device/backend.hpp"

/// Where this thread's time went, by kind of work and back end.
namespace admb::profile {

void start();
void stop();
[[nodiscard]] bool is_on();
void add(const char* work, int order, const Backend& backend, std::size_t rows, double seconds, Traffic traffic);

/// All that has been counted, but for data that was sent once.
[[nodiscard]] Traffic traffic();
[[nodiscard]] std::string table();

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace admb::profile
