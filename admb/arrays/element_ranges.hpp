#pragma once

#include <algorithm>
#include <climits>
#include <cmath>
#include <vector>

#include "admb/arrays/walk.hpp"

namespace admb {

[[nodiscard]] inline bool is_int(double number) { return std::fabs(number) <= INT_MAX && number == std::trunc(number); }

/// An array's elements, numbered from 0 with the last index fastest, so that threads can fill ranges of them.
class ElementRanges {
 public:
  /// Fills one element after another.
  class Cursor {
   public:
    Cursor(Kind kind, const Storage* const* row, int offset) : kind_(kind), row_(row), offset_(offset) {}

    [[nodiscard]] bool starts_row() const { return offset_ == 0; }
    void put(double number) {
      set_element(**row_, kind_, offset_, {number, 0});
      if (++offset_ < (*row_)->size()) return;
      offset_ = 0;
      ++row_;
    }

   private:
    Kind kind_;
    const Storage* const* row_;
    int offset_;
  };

  /// Leaves out so many of the first rows that are not empty.
  explicit ElementRanges(const Value& array, std::size_t rows_left_out = 0) : kind_(array.kind()) {
    for_each_vector(array, [&](const Storage& row) {
      if (row.size() == 0) return;
      if (rows_left_out > 0) {
        --rows_left_out;
        return;
      }
      rows_.push_back(&row);
      firsts_.push_back(firsts_.back() + row.size());
    });
  }

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] std::size_t size() const { return firsts_.back(); }
  /// Those that are not empty.
  [[nodiscard]] std::span<const Storage* const> rows() const { return rows_; }

  [[nodiscard]] Cursor cursor_at(std::size_t number) const {
    const auto row = std::ranges::upper_bound(firsts_, number) - firsts_.begin() - 1;
    return {kind_, rows_.data() + row, static_cast<int>(number - firsts_[row])};
  }

 private:
  Kind kind_;
  std::vector<const Storage*> rows_;
  std::vector<std::size_t> firsts_{0};  ///< By row, and then the end.
};

}  // namespace admb
