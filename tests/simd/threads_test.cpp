#include "admb/simd/threads.hpp"

#include <atomic>
#include <new>
#include <thread>

#include "tests/support/helpers.hpp"

namespace {

class WithThreads {
 public:
  explicit WithThreads(int count) : before_(admb::thread_count()) { admb::set_thread_count(count); }
  WithThreads(const WithThreads&) = delete;
  WithThreads& operator=(const WithThreads&) = delete;
  ~WithThreads() { admb::set_thread_count(before_); }

 private:
  int before_;
};

}  // namespace

TEST_CASE("an exception on a worker thread reaches the caller, and the pool goes on") {
  const WithThreads threads(3);
  std::atomic<bool> has_thrown = false;
  const auto throws_on_worker = [&](std::size_t /*task*/, int thread) {
    while (thread == 0 && !has_thrown) std::this_thread::yield();
    if (thread == 0) return;
    has_thrown = true;
    throw std::bad_alloc();
  };
  CHECK_THROWS_AS(admb::run_in_parallel(8, throws_on_worker), std::bad_alloc);

  std::atomic<std::size_t> total = 0;
  admb::run_in_parallel(100, [&](std::size_t task, int /*thread*/) { total += task; });
  CHECK(total == 4950);
}

TEST_CASE("of several tasks that throw, the caller hears of the first") {
  const auto throws_from_37 = [](std::size_t task, int /*thread*/) {
    if (task >= 37) throw std::runtime_error(std::to_string(task));
  };
  for (const int count : {1, 2, 4}) {
    const WithThreads threads(count);
    CHECK(message_of([&] { admb::run_in_parallel(200, throws_from_37); }) == "37");
  }
}

TEST_CASE("a loop keeps to its own limit on threads") {
  const WithThreads threads(4);
  std::vector<int> used(200);
  const auto note_thread = [&](std::size_t task, int thread) {
    used[task] = thread;
    std::this_thread::yield();
  };
  admb::run_in_parallel(used.size(), note_thread, 2);
  CHECK(std::ranges::max(used) < 2);
}
