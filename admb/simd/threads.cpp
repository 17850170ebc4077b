// A pool whose caller works too, and waits only for tasks that have been started. A worker that gets no core takes no
// task and delays nobody, so several models can share a machine; OpenMP's barriers made such runs ten times slower.
#include "admb/simd/threads.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "admb/base/error.hpp"
#include "admb/base/platform/cores.hpp"

namespace admb {
namespace {

using Task = std::function<void(std::size_t, int)>;

struct Job {
  const Task& task;
  std::size_t count, at_a_time;
  int threads;
  std::atomic<std::size_t> next = 0, done = 0;

  std::mutex failure_mutex;
  std::atomic<std::size_t> failed_task = SIZE_MAX;  ///< The first that has thrown.
  std::exception_ptr failure;

  void work(int thread) {
    for (std::size_t first = 0; thread < threads && (first = next.fetch_add(at_a_time)) < count;) {
      const std::size_t last = std::min(count, first + at_a_time);
      for (std::size_t i = first; i < last; ++i) attempt(i, thread);
      done += last - first;
    }
  }

  void attempt(std::size_t i, int thread) {
    if (i > failed_task) return;
    try {
      task(i, thread);
    } catch (...) {
      const std::lock_guard lock(failure_mutex);
      if (i > failed_task) return;
      failed_task = i;
      failure = std::current_exception();
    }
  }
};

class Pool {
 public:
  void run(const std::shared_ptr<Job>& job) {
    {
      const std::lock_guard lock(mutex_);
      while (workers_ + 1 < job->threads) std::thread(&Pool::serve, this, ++workers_).detach();
      job_ = job;
      ++jobs_;
    }
    posted_.notify_all();
    job->work(0);
    while (job->done < job->count) std::this_thread::yield();
    // A worker may be the last to hold the job, and must not be the one to free the exception.
    if (job->failure) std::rethrow_exception(std::exchange(job->failure, nullptr));
  }

 private:
  [[noreturn]] void serve(int thread) {
    // In a loaded library, a thread's first use of a thread_local allocates them all, and before version 2.40 glibc
    // does not keep the vector registers meanwhile. So that use comes here, where they hold nothing.
    template_line = Line{};
    for (std::size_t seen = 0;;) {
      // An evaluation's loops come in quick succession, and waking from sleep takes as long as a short one.
      const auto give_up = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
      while (jobs_ == seen && std::chrono::steady_clock::now() < give_up) std::this_thread::yield();
      std::unique_lock lock(mutex_);
      posted_.wait(lock, [&] { return jobs_ != seen; });
      seen = jobs_;
      const std::shared_ptr<Job> job = job_;
      lock.unlock();
      job->work(thread);
    }
  }

  std::mutex mutex_;
  std::condition_variable posted_;
  std::shared_ptr<Job> job_;
  std::atomic<std::size_t> jobs_ = 0;
  int workers_ = 0;
};

std::atomic<int> chosen_count = 0;

}  // namespace

void set_thread_count(int count) { chosen_count = std::min(count, most_threads); }

int thread_count() {
  static const int cores = std::clamp(platform::usable_cores(), 1, most_threads);
  return chosen_count > 0 ? chosen_count.load() : cores;
}

void run_in_parallel(std::size_t count, const Task& task, int thread_limit) {
  const std::size_t threads = std::min<std::size_t>(count, std::min(thread_count(), thread_limit));
  if (threads <= 1) {
    for (std::size_t i = 0; i < count; ++i) task(i, 0);
    return;
  }
  static Pool& pool = *new Pool;               // Its workers outlive main().
  constexpr std::size_t shares_a_thread = 16;  // Enough to even out threads that run at different speeds.
  pool.run(
      std::shared_ptr<Job>(new Job{task, count, count / (shares_a_thread * threads) + 1, static_cast<int>(threads)}));
}

}  // namespace admb
