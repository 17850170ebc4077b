#include "admb/arrays/storage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

#include "admb/arrays/walk.hpp"
#include "admb/base/error.hpp"
#include "admb/base/platform.hpp"

namespace admb {

struct Block {
  union {
    std::size_t owners;
    Block* next_spare;
  };
  std::uint32_t size_class;
  std::uint32_t rows;  ///< How many rows to destroy; 0 for elements.

  [[nodiscard]] void* payload() { return this + 1; }
};

namespace {

constexpr std::size_t small_step = 64;
constexpr std::uint32_t small_classes = 32;  // Steps of 64 bytes; beyond them, eight classes to each doubling.
constexpr std::uint32_t first_large_class = small_classes + 8 * 9;  // From 1 MB.
constexpr int most_large_spares = 8;

#ifdef ADMB_SANITIZED
constexpr bool is_pooled = false;  // The pool would hide faults.
#else
constexpr bool is_pooled = true;
#endif

struct Pool {
  std::array<Block*, 512> spares;
  int large_spares;
};
constinit thread_local Pool pool{};

[[gnu::noinline]] Block* new_block(std::size_t bytes, std::uint32_t size_class) {
  auto* block = static_cast<Block*>(std::malloc(bytes));
  if (block == nullptr)
    throw Error(fmt::format("there is not enough memory for an array of {} bytes; check its bounds", bytes));
  platform::prefer_large_pages(block, bytes);
  block->size_class = size_class;
  return block;
}

[[gnu::always_inline]] inline Block* take_block(std::size_t payload_bytes, std::size_t owners, int rows) {
  const std::size_t last_byte = payload_bytes + sizeof(Block) - 1;
  int shift = std::countr_zero(small_step);
  auto size_class = static_cast<std::uint32_t>(last_byte >> shift);
  if (last_byte >= small_classes * small_step) {
    shift = static_cast<int>(std::bit_width(last_byte)) - 4;
    size_class = static_cast<std::uint32_t>(small_classes + 8 * (shift - 9) + (last_byte >> shift));
  }
  Block* block = pool.spares[size_class];
  if (block == nullptr) {
    block = new_block(is_pooled ? ((last_byte >> shift) + 1) << shift : last_byte + 1, size_class);
  } else {
    pool.spares[size_class] = block->next_spare;
    if (size_class >= first_large_class) --pool.large_spares;
  }
  block->owners = owners;
  block->rows = rows;
  return block;
}

void recycle(Block* block) {
  if (!is_pooled) return std::free(block);
  block->next_spare = std::exchange(pool.spares[block->size_class], block);
}

[[gnu::noinline]] void recycle_unusual(Block* block) {
  std::destroy_n(static_cast<Storage*>(block->payload()), block->rows);
  if (block->size_class >= first_large_class) {
    if (pool.large_spares == most_large_spares) return std::free(block);
    ++pool.large_spares;
  }
  recycle(block);
}

std::string range_and_name(const Storage& array) {
  const std::string name = name_of_array(array);
  return fmt::format("the range {}..{}{}", array.indexmin(), array.indexmax(), name.empty() ? "" : " of " + name);
}

// The messages are made apart, so that the checks are short enough to inline.

[[noreturn, gnu::noinline]] void refuse_bound(const Value& x) {
  if (x.rank() != 0) throw Error("an array's bound is itself an array, with more levels than lie outside it");
  throw Error(fmt::format("{} cannot be an array's bound", x.cell().value));
}

[[noreturn, gnu::noinline]] void refuse_size(long long size) {
  throw Error(fmt::format("an array with {} elements at one level is past the limit of {}", size, INT_MAX - 1));
}

[[noreturn, gnu::noinline]] void refuse_part(const Storage& whole, int low, int high) {
  throw Error(fmt::format("the part {}..{} is outside {}", low, high, range_and_name(whole)));
}

int bound(const Value& x) {
  if (x.rank() != 0 || !(x.cell().value > INT_MIN && x.cell().value < INT_MAX)) refuse_bound(x);
  return static_cast<int>(x.cell().value);
}

std::pair<int, int> low_and_size(const Value& low, const Value& high) {
  const long long size = 1LL + bound(high) - bound(low);
  if (size >= INT_MAX) refuse_size(size);
  return size > 0 ? std::pair{bound(low), static_cast<int>(size)} : std::pair{1, 0};
}

}  // namespace

double count_within(std::span<const Value> bounds) {
  if (bounds.size() < 2) return 1;
  const auto [low, size] = low_and_size(bounds[0], bounds[1]);
  if (size == 0) return 0;
  const std::span<const Value> inner = bounds.subspan(2);
  if (std::ranges::none_of(inner, &Value::rank)) return size * count_within(inner);
  std::vector<Value> of_row(inner.begin(), inner.end());
  double total = 0;
  for (int i = 0; i < size; ++i) {
    for (std::size_t k = 0; k < inner.size(); ++k) of_row[k] = inner[k].at(low + i);
    total += count_within(of_row);
  }
  return total;
}

void add_owner(Block* block) noexcept {
  if (block != nullptr) ++block->owners;
}

void drop_owner(Block* block) noexcept {
  if (block == nullptr || --block->owners != 0) return;
  if (block->rows != 0 || block->size_class >= first_large_class) return recycle_unusual(block);
  recycle(block);
}

void Storage::shallow_copy(const Storage& other) {
  add_owner(other.block_);
  Block* const old = std::exchange(block_, other.block_);
  first_ = other.first_;
  low_ = other.low_;
  size_ = other.size_;
  drop_owner(old);
}

void Storage::allocate_vector(Kind kind, int low, int size) {
  Block* const old = std::exchange(block_, size > 0 ? take_block(size * element_bytes(kind), 1, 0) : nullptr);
  first_ = size > 0 ? block_->payload() : nullptr;
  low_ = size > 0 ? low : 1;
  size_ = std::max(size, 0);
  drop_owner(old);
}

void Storage::allocate_rows(int low, int size) {
  deallocate();
  if (size == 0) return;
  block_ = take_block(size * sizeof(Storage), 1, size);
  first_ = block_->payload();
  low_ = low;
  size_ = size;
  std::uninitialized_default_construct_n(run<Storage>(), size);
}

/// Gives the rows of a matrix one block, in which they follow one another.
template <class RowRange>
void Storage::allocate_vectors(Kind kind, const RowRange& range_of) {
  std::size_t total = 0;
  std::size_t owners = 0;
  for (int i = 0; i < size_; ++i) {
    const int size = range_of(low_ + i).second;
    total += size;
    owners += size > 0 ? 1 : 0;
  }
  if (total == 0) return;
  if (total > SIZE_MAX / 64) throw std::bad_alloc();
  Block* const block = take_block(total * element_bytes(kind), owners, 0);
  auto* next = static_cast<char*>(block->payload());
  for (int i = 0; i < size_; ++i) {
    const auto [low, size] = range_of(low_ + i);
    if (size == 0) continue;
    Storage& row = run<Storage>()[i];
    row.first_ = std::exchange(next, next + size * element_bytes(kind));
    row.low_ = low;
    row.size_ = size;
    row.block_ = block;
  }
}

void Storage::allocate_shape(Kind kind, int rank, const Value* bounds, int count) {
  const auto [low, size] = low_and_size(bounds[0], bounds[1]);
  if (count % 2 != 0) {
    const Value& shared = bounds[count - 1];
    if (shared.rank() != rank - count / 2 || shared.kind() != kind)
      throw Error("an array needs a low and a high bound for each level");
    allocate_shape(kind, rank, bounds, count - 1);
    for_each_vector({*this, kind, count / 2}, [&](const Storage& parts) {
      for (Storage& part : rows_of(parts)) part.shallow_copy(shared.storage());
    });
    return;
  }
  if (rank == 1) {
    allocate_vector(kind, low, size);
    if (size > 0) std::memset(first_, 0, size * element_bytes(kind));
    return;
  }
  if (const double total = count_within({bounds, bounds + count}); total >= INT_MAX)
    throw Error(
        fmt::format("an array with {:.0f} elements is past the limit of {}; check its bounds", total, INT_MAX - 1));
  allocate_rows(low, size);
  if (count < 4 || size == 0) return;
  if (rank == 2) {
    const bool is_ragged = bounds[2].rank() + bounds[3].rank() > 0;
    const std::pair<int, int> each = is_ragged ? std::pair{0, 0} : low_and_size(bounds[2], bounds[3]);
    allocate_vectors(kind, [&](int i) { return is_ragged ? low_and_size(bounds[2].at(i), bounds[3].at(i)) : each; });
    for (const Storage& row : rows_of(*this)) {
      if (row.size_ > 0) std::memset(row.first_, 0, row.size_ * element_bytes(kind));
    }
    return;
  }
  std::vector<Value> inner(bounds + 2, bounds + count);
  for (int i = 0; i < size; ++i) {
    for (int level = 2; level < count; ++level) inner[level - 2] = bounds[level].at(low + i);
    run<Storage>()[i].allocate_shape(kind, rank - 1, inner.data(), count - 2);
  }
}

void Storage::allocate_like(Kind kind, const Value& model) {
  if (model.rank() == 1) return allocate_vector(kind, model.storage().low_, model.storage().size_);
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the model may be this very array.
  const Storage shape = model.storage();
  allocate_rows(shape.low_, shape.size_);
  const Storage* rows = shape.run<Storage>();
  if (model.rank() == 2) {
    return allocate_vectors(kind, [&](int i) { return std::pair{rows[i - low_].low_, rows[i - low_].size_}; });
  }
  for (int i = 0; i < size_; ++i) run<Storage>()[i].allocate_like(kind, {rows[i], model.kind(), model.rank() - 1});
}

double* Storage::lay_over(double* numbers, int rank, const int* lows, const int* sizes) {
  if (rank > 1) {
    allocate_rows(*lows, *sizes);
    for (Storage& row : rows_of(*this)) numbers = row.lay_over(numbers, rank - 1, lows + 1, sizes + 1);
    return numbers;
  }
  drop_owner(std::exchange(block_, nullptr));
  first_ = numbers;
  low_ = *lows;
  size_ = *sizes;
  return numbers + size_;
}

void Storage::view(const Storage& whole, std::size_t element_bytes, int low, int high) {
  if (high < low) return;
  if (low < whole.indexmin() || high > whole.indexmax()) refuse_part(whole, low, high);
  add_owner(block_ = whole.block_);
  first_ = whole.run<char>() + (low - whole.low_) * element_bytes;
  low_ = low;
  size_ = high - low + 1;
}

bool Storage::shares_memory_with(const Storage& other, int rank) const {
  if (size_ == 0 || other.size_ == 0) return false;
  return block_ == other.block_ || (rank > 1 && run<Storage>()->shares_memory_with(*other.run<Storage>(), rank - 1));
}

std::string (*name_of_array)(const Storage&) = [](const Storage&) { return std::string(); };

void Storage::out_of_range(int i) const {
  if (size_ > 0) throw Error(fmt::format("index {} is outside {}", i, range_and_name(*this)));
  const std::string name = name_of_array(*this);
  throw Error(fmt::format("index {} is used on {}, which is empty or was never allocated", i,
                          name.empty() ? "an array" : name));
}

Value Value::at(int i) const {
  if (rank_ == 0) return *this;
  const std::size_t offset = storage_->offset(i);
  if (rank_ > 1) return {storage_->run<Storage>()[offset], kind_, rank_ - 1};
  if (kind_ == Kind::variable) return prevariable(storage_->run<Cell>() + offset);
  return kind_ == Kind::number ? storage_->run<double>()[offset] : storage_->run<int>()[offset];
}

std::size_t element_count(const Value& x) {
  std::size_t count = x.rank() == 0 ? 1 : 0;
  for_each_vector(x, [&](const Storage& vector) { count += vector.size(); });
  return count;
}

void refuse_ranges(const char* operation, const Storage& a, const Storage& b) {
  throw Error(fmt::format("{} needs equal index ranges, but they are {}..{} and {}..{}", operation, a.indexmin(),
                          a.indexmax(), b.indexmin(), b.indexmax()));
}

}  // namespace admb
