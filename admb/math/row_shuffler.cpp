#include "admb/math/row_shuffler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <numeric>
#include <optional>
#include <vector>

#include "admb/base/error.hpp"
#include "admb/base/side_effects.hpp"
#include "admb/device/held_result.hpp"

using admb::Error;

struct row_shuffler::Buffer {
  [[nodiscard]] std::size_t size() const { return count - taken; }

  /// Copies out the next rows, which it keeps.
  void peek(std::span<double> to) {
    if (shuffled) return shuffled->read(taken * width, to);
    std::copy_n(rows.data() + taken * width, to.size(), to.data());
  }

  /// Leaves in `rows` only those that have not been taken, in their order.
  void settle() {
    std::vector<double> rest(size() * width);
    peek(rest);
    shuffled.reset();
    rows.assign(rest.begin(), rest.end());
    count -= std::exchange(taken, 0);
  }

  void add(const double* first, std::size_t height, std::size_t columns) {
    if (height == 0) return;
    if (columns == 0) throw Error("row_shuffler: a row has no elements");
    if (width != 0 && columns != width)
      throw Error(fmt::format("row_shuffler: a row has {} elements, but those before it have {}", columns, width));
    if ((size() + height) * columns >= INT_MAX) {
      throw Error(fmt::format("row_shuffler: {} rows of {} are past the limit of {} elements; take batches sooner",
                              size() + height, columns, INT_MAX - 1));
    }
    width = columns;
    if (shuffled || taken > size()) settle();
    rows.insert(rows.end(), first, first + height * width);
    count += height;
  }

  dmatrix take(std::size_t height) {
    admb::note_unrepeatable("takes rows from a row_shuffler");
    dmatrix batch(1, height, 1, width);
    if (height > 0) peek({batch(1).begin(), height * width});
    taken += height;
    return batch;
  }

  std::size_t capacity, batch_size;
  std::size_t width = 0, count = 0, taken = 0;
  std::vector<double> rows;  ///< As they stood before the shuffle, if there is one.
  std::vector<std::uint32_t> order;
  std::optional<admb::HeldResult> shuffled;
};

row_shuffler::row_shuffler(int capacity, int batch_size) : buffer_(std::make_unique<Buffer>()) {
  if (capacity < 1 || batch_size < 1) {
    throw Error(fmt::format("row_shuffler: the capacity is {} and the batch size {}, but each must be at least 1",
                            capacity, batch_size));
  }
  buffer_->capacity = std::max(capacity, batch_size);
  buffer_->batch_size = batch_size;
}

row_shuffler::row_shuffler(row_shuffler&& other) noexcept = default;
row_shuffler& row_shuffler::operator=(row_shuffler&& other) noexcept = default;
row_shuffler::~row_shuffler() = default;

void row_shuffler::add_row(const dvector& row) { buffer_->add(row.begin(), 1, row.size()); }

void row_shuffler::add_rows(const dvector& column) { buffer_->add(column.begin(), column.size(), 1); }

void row_shuffler::add_rows(const dmatrix& rows) {
  for (const dvector& row : rows) add_row(row);
}

int row_shuffler::size() const { return static_cast<int>(buffer_->size()); }

bool row_shuffler::is_full() const { return buffer_->size() >= buffer_->capacity; }

ivector row_shuffler::shuffle(const random_number_generator& rng) {
  ivector order(1, size());
  std::iota(order.begin(), order.end(), 1);
  for (int i = size(); i > 1; --i) std::swap(order(i), order(1 + static_cast<int>(i * randu(rng))));
  shuffle(order);
  return order;
}

void row_shuffler::shuffle(const ivector& order) {
  if (order.size() != size()) {
    throw Error(
        fmt::format("row_shuffler: the order is of {} rows, but it holds {}; shufflers that share an order "
                    "must be given as many rows, and give up as many",
                    order.size(), size()));
  }
  std::vector<bool> is_placed(size());
  for (int i = order.indexmin(); i <= order.indexmax(); ++i) {
    if (order(i) < 1 || order(i) > size() || is_placed[order(i) - 1])
      throw Error(fmt::format("row_shuffler: order({}) is {}, but each of 1..{} must come once", i, order(i), size()));
    is_placed[order(i) - 1] = true;
  }
  if (size() == 0) return;
  Buffer& buffer = *buffer_;
  if (buffer.shuffled || buffer.taken > 0) buffer.settle();
  buffer.order.clear();
  for (const int row : order) buffer.order.push_back(row - 1);
  const admb::RowOperation selection{"row_shuffler", admb::RowOperation::Kind::select_rows, buffer.count, buffer.width,
                                     buffer.order};
  buffer.shuffled.emplace(selection, buffer.rows.data(), nullptr, false).compute();
}

bool row_shuffler::has_batch() const { return buffer_->size() >= buffer_->batch_size; }

dmatrix row_shuffler::take_batch() {
  if (!has_batch()) {
    throw Error(
        fmt::format("row_shuffler: a batch is {} rows, but only {} are left; ask has_batch(), and then add rows "
                    "or call take_rest()",
                    buffer_->batch_size, size()));
  }
  return buffer_->take(buffer_->batch_size);
}

dmatrix row_shuffler::take_rest() { return buffer_->take(buffer_->size()); }
