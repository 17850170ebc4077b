#pragma once

#include <forward_list>
#include <mutex>
#include <utility>

namespace admb {

/// A new object that lasts as long as the program, for a thread_local reference. No thread_local may have a destructor,
/// since MinGW frees a thread's variables before it runs theirs. Our own threads never end, so this wastes nothing.
template <class T, class... Arguments>
[[nodiscard]] T& never_destroyed(Arguments&&... arguments) {
  struct Objects {
    std::mutex mutex;
    std::forward_list<T> list;
  };
  static Objects& all = *new Objects;
  const std::lock_guard lock(all.mutex);
  return all.list.emplace_front(std::forward<Arguments>(arguments)...);
}

}  // namespace admb
