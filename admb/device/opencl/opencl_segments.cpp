#include "admb/device/opencl/opencl_segments.hpp"

#include <algorithm>
#include <numeric>

namespace admb {

using Kind = RowOperation::Kind;

DeviceArray send_list(OpenClQueue& queue, std::span<const std::uint32_t> list) {
  DeviceArray array;
  if (list.empty()) return array;
  queue.reserve(array, list.size_bytes());
  queue.write_bytes(array, 0, list.data(), list.size_bytes());
  return array;
}

RowSegments::RowSegments(OpenClQueue& queue, const RowOperation& grouped)
    : members(send_list(queue, grouped.picks)), queue_(queue) {
  std::vector<std::uint32_t> bounds(grouped.result_rows() + 1);
  for (std::size_t g = 0; g < bounds.size(); ++g) bounds[g] = static_cast<std::uint32_t>(grouped.start(g));
  cut(std::move(bounds));
}

RowSegments::RowSegments(OpenClQueue& queue, std::span<const std::uint32_t> picks) : queue_(queue) {
  std::vector<std::uint32_t> places(picks.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, {}, [&](std::uint32_t place) { return picks[place]; });
  std::vector<std::uint32_t> rows;
  std::vector<std::uint32_t> bounds;
  for (std::uint32_t k = 0; k < places.size(); ++k) {
    if (k > 0 && picks[places[k]] == rows.back()) continue;
    rows.push_back(picks[places[k]]);
    bounds.push_back(k);
  }
  bounds.push_back(static_cast<std::uint32_t>(places.size()));
  members = send_list(queue, places);
  targets = send_list(queue, rows);
  cut(std::move(bounds));
}

RowSegments::RowSegments(OpenClQueue& queue, std::vector<std::uint32_t> bounds, std::span<const std::uint32_t> columns,
                         std::span<const double> weights, std::span<const std::uint32_t> rows)
    : members(send_list(queue, columns)), targets(send_list(queue, rows)), queue_(queue) {
  if (!weights.empty()) {
    queue.reserve(weights_, weights.size() * queue.real_bytes);
    queue.write(weights_, 0, weights);
  }
  cut(std::move(bounds));
}

void RowSegments::cut(std::vector<std::uint32_t> bounds) {
  count = bounds.size() - 1;
  starts = send_list(queue_, bounds);
  while (std::ranges::adjacent_find(bounds, [](auto a, auto b) { return b - a > longest; }) != bounds.end()) {
    std::vector<std::uint32_t> pieces;
    for (std::size_t g = 0; g < count; ++g) {
      const std::size_t first = std::exchange(bounds[g], static_cast<std::uint32_t>(pieces.size()));
      for (std::size_t k = first; k < bounds[g + 1]; k += longest) pieces.push_back(static_cast<std::uint32_t>(k));
    }
    const auto piece_count = static_cast<std::uint32_t>(pieces.size());
    pieces.push_back(std::exchange(bounds.back(), piece_count));
    stages_.push_back({send_list(queue_, pieces), {}, piece_count});
  }
  if (!stages_.empty()) stages_.push_back({send_list(queue_, bounds), {}, count});
}

void RowSegments::run(Kind kind, std::size_t columns, DevicePlace m, bool adds, DevicePlace result) {
  const DeviceArray none;
  const DeviceArray* from = &m.array;
  const auto launch = [&](Kind how, std::size_t segments, const DeviceArray& bounds, bool is_last, DevicePlace to) {
    const bool is_first = from == &m.array;
    queue_.launch(queue_.row_operation("fold_segments"), segments * columns, static_cast<cl_long>(segments * columns),
                  static_cast<cl_long>(columns), static_cast<int>(how), *from, is_first ? m.first : 0,
                  is_first ? members : none, bounds, starts, is_last && adds ? 1 : 0, is_last ? targets : none,
                  to.array, to.first);
    from = &to.array;
  };
  for (std::size_t i = 0; i + 1 < stages_.size(); ++i) {
    Stage& stage = stages_[i];
    queue_.reserve(stage.results, stage.count * columns * queue_.real_bytes);
    launch(kind == Kind::mean ? Kind::sum : kind, stage.count, stage.starts, false, {stage.results, 0});
  }
  launch(kind, count, stages_.empty() ? starts : stages_.back().starts, true, result);
}

void RowSegments::multiply(const DeviceArray& vector, bool adds, DevicePlace result) {
  const DeviceArray none;
  const DeviceArray* from = &vector;
  bool is_first = true;
  const auto launch = [&](std::size_t rows, const DeviceArray& bounds, bool is_last, DevicePlace to) {
    // On a CPU, starting a work-group costs as much as its short rows do.
    constexpr std::size_t many_rows = 1 << 13;
    const int rows_an_item = !queue_.is_gpu && rows >= many_rows ? 32 : 1;
    queue_.launch(queue_.reduction("sparse_product"), round_up(rows, rows_an_item) / rows_an_item,
                  static_cast<int>(rows), rows_an_item, *from, is_first ? members : none, is_first ? weights_ : none,
                  bounds, is_last && adds ? 1 : 0, is_last ? targets : none, to.array, to.first);
    from = &to.array;
    is_first = false;
  };
  for (std::size_t i = 0; i + 1 < stages_.size(); ++i) {
    Stage& stage = stages_[i];
    queue_.reserve(stage.results, stage.count * queue_.real_bytes);
    launch(stage.count, stage.starts, false, {stage.results, 0});
  }
  launch(count, stages_.empty() ? starts : stages_.back().starts, true, result);
}

void RowSegments::fold(Kind kind, std::size_t columns, DevicePlace m, DevicePlace result) {
  run(kind, columns, m, false, result);
}

void RowSegments::add_sums(std::size_t columns, DevicePlace m, DevicePlace result) {
  run(Kind::sum, columns, m, true, result);
}

}  // namespace admb
