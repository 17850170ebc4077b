#include "admb/device/opencl/opencl_long_groups.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <climits>

namespace admb {
namespace {

// As in long_groups.cl.
constexpr int digit_bits = 4;
constexpr std::size_t bytes_a_search = 96;

}  // namespace

LongGroups::LongGroups(OpenClQueue& queue, const RowOperation& operation, const RowSegments& all)
    : queue_(queue), all_(all), kind_(operation.kind), columns_(static_cast<cl_long>(operation.columns)) {
  constexpr std::uint32_t rows_a_piece = 256;
  std::vector<std::uint32_t> groups;
  std::vector<std::uint32_t> pieces;
  for (std::uint32_t g = 0; g < operation.result_rows(); ++g) {
    const auto first = static_cast<std::uint32_t>(operation.start(g));
    const auto end = static_cast<std::uint32_t>(operation.start(g + 1));
    if (end - first <= longest_for_one_item) continue;
    for (std::uint32_t k = first; k < end; k += rows_a_piece) {
      pieces.insert(pieces.end(), {static_cast<std::uint32_t>(groups.size()), k, std::min(end, k + rows_a_piece)});
      piece_columns_ += columns_;
    }
    groups.push_back(g);
    group_columns_ += columns_;
    place_bits_ = std::max(place_bits_, static_cast<int>(std::bit_width(end - first - 1)));
  }
  if (groups.empty()) return;
  groups_ = send_list(queue, groups);
  pieces_ = send_list(queue, pieces);
  queue.reserve(searches_, 2 * group_columns_ * bytes_a_search);
}

void LongGroups::search(DevicePlace m) {
  const cl_long searches = 2 * group_columns_;
  const auto kind = static_cast<int>(kind_);
  queue_.launch(queue_.row_operation("start_searches"), searches, searches, columns_, kind, groups_, all_.starts,
                searches_);
  const std::array bits_by_word{1, static_cast<int>(CHAR_BIT * queue_.real_bytes), place_bits_};
  for (int word = 0; word < std::ssize(bits_by_word); ++word) {
    for (int shift = (bits_by_word.at(word) - 1) / digit_bits * digit_bits; shift >= 0; shift -= digit_bits) {
      queue_.launch(queue_.row_operation("count_digits"), piece_columns_, piece_columns_, columns_, kind, word, shift,
                    m.array, m.first, all_.members, groups_, all_.starts, pieces_, searches_);
      queue_.launch(queue_.row_operation("choose_digits"), searches, searches, word, shift, searches_);
    }
  }
}

void LongGroups::find_medians(DevicePlace m, DevicePlace result) {
  if (group_columns_ == 0) return;
  search(m);
  queue_.launch(queue_.row_operation("long_medians"), group_columns_, group_columns_, columns_, m.array, m.first,
                all_.members, groups_, all_.starts, searches_, result.array, result.first);
}

void LongGroups::pass_back(DevicePlace m, DevicePlace weights) {
  if (group_columns_ == 0) return;
  if (kind_ != RowOperation::Kind::median) search(m);
  queue_.launch(queue_.row_operation("reverse_long_picked"), group_columns_, group_columns_, columns_, m.first,
                all_.members, groups_, all_.starts, searches_, weights.array, weights.first);
}

}  // namespace admb
