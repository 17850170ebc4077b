#include "admb/base/work_memory.hpp"

#include <algorithm>
#include <array>
#include <mutex>

#include "admb/base/platform.hpp"

namespace admb {
namespace {

/// What lies before the memory that is handed out.
struct alignas(64) WorkBlock {
  std::size_t bytes;
};

constexpr std::size_t least_kept_bytes = 1 << 20;  // The C library keeps smaller blocks by itself.
constexpr std::size_t most_kept_bytes = 256 << 20;

void free_block(WorkBlock* block) { ::operator delete (block, std::align_val_t{alignof(WorkBlock)}); }

/// The blocks that are kept. A place with none holds null.
class SpareBlocks {
 public:
  void add_keeper() {
    const std::lock_guard lock(mutex_);
    ++keepers_;
  }

  void drop_keeper() {
    const std::lock_guard lock(mutex_);
    if (--keepers_ > 0) return;
    for (WorkBlock*& block : blocks_) free_block(std::exchange(block, nullptr));
  }

  /// The smallest that is large enough. If none is, the largest is freed, since it has been outgrown.
  WorkBlock* take(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto size_of = [](const WorkBlock* block) { return block != nullptr ? block->bytes : 0; };
    std::ranges::sort(blocks_, {}, size_of);
    if (size_of(blocks_.back()) >= bytes)
      return std::exchange(*std::ranges::lower_bound(blocks_, bytes, {}, size_of), nullptr);
    free_block(std::exchange(blocks_.back(), nullptr));
    return nullptr;
  }

  /// Returns whether it was kept.
  bool offer(WorkBlock* block) {
    const std::lock_guard lock(mutex_);
    if (keepers_ == 0 || std::ranges::count(blocks_, nullptr) == 0) return false;
    *std::ranges::find(blocks_, nullptr) = block;
    return true;
  }

 private:
  std::mutex mutex_;
  std::array<WorkBlock*, 32> blocks_{};
  int keepers_ = 0;
};

SpareBlocks& spare_blocks() {
  static SpareBlocks& only = *new SpareBlocks;  // Memory may be given back as the program ends.
  return only;
}

bool is_worth_keeping(std::size_t bytes) { return bytes >= least_kept_bytes && bytes <= most_kept_bytes; }

}  // namespace

KeepingWorkMemory::KeepingWorkMemory() { spare_blocks().add_keeper(); }

KeepingWorkMemory::~KeepingWorkMemory() { spare_blocks().drop_keeper(); }

void* take_work_memory(std::size_t bytes) {
  if (is_worth_keeping(bytes)) {
    if (WorkBlock* spare = spare_blocks().take(bytes)) return spare + 1;
    bytes += bytes / 8;  // The next Hessian is often a little larger.
  }
  auto* block = new (::operator new (sizeof(WorkBlock) + bytes, std::align_val_t{alignof(WorkBlock)})) WorkBlock{bytes};
  platform::prefer_large_pages(block, bytes);
  return block + 1;
}

void give_back_work_memory(void* memory) noexcept {
  WorkBlock* block = static_cast<WorkBlock*>(memory) - 1;
  if (!is_worth_keeping(block->bytes) || !spare_blocks().offer(block)) free_block(block);
}

}  // namespace admb
