#pragma once

#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>
#include <vector>

/// Memory for large arrays that last only as long as one Hessian. The system clears each page that it hands out, which
/// can take longer than the work that is done in it.
namespace admb {

/// While one exists, work memory that is given back is kept for the next to need it, on any thread.
class KeepingWorkMemory {
 public:
  KeepingWorkMemory();
  KeepingWorkMemory(const KeepingWorkMemory&) = delete;
  KeepingWorkMemory& operator=(const KeepingWorkMemory&) = delete;
  ~KeepingWorkMemory();
};

/// Aligned for any vector instruction. A part that is never touched costs nothing.
[[nodiscard]] void* take_work_memory(std::size_t bytes);
void give_back_work_memory(void* memory) noexcept;

template <class T>
struct WorkAllocator {
  using value_type = T;

  WorkAllocator() = default;
  template <class U>
  WorkAllocator(const WorkAllocator<U>& /*other*/) {}

  [[nodiscard]] T* allocate(std::size_t count) { return static_cast<T*>(take_work_memory(count * sizeof(T))); }
  void deallocate(T* items, std::size_t /*count*/) noexcept { give_back_work_memory(items); }

  /// Leaves an element that is given no value as it is. One that is given a value is made as usual.
  template <class U>
  void construct(U* /*place*/) noexcept {
    static_assert(std::is_trivially_destructible_v<U>);
  }

  bool operator==(const WorkAllocator&) const = default;
};

/// A vector in work memory. Unlike any other, its new elements have no particular value unless they are given one.
template <class T>
using WorkVector = std::vector<T, WorkAllocator<T>>;

}  // namespace admb
