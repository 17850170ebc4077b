#pragma once

#include <deque>

#include "admb/device/opencl/opencl_queue.hpp"

namespace admb {

/// Where a matrix starts on a device.
struct DevicePlace {
  const DeviceArray& array;
  cl_long first;
};

/// Sets of a matrix's rows, which a device folds column by column, in an order that is the same on every run. Long ones
/// are folded in pieces first, so that a few groups still fill the device.
class RowSegments {
 public:
  static constexpr std::uint32_t longest = 256;  ///< Rows that one work-item takes; a longer segment is cut, in levels.

  /// The groups of an operation.
  RowSegments(OpenClQueue& queue, const RowOperation& grouped);
  /// For each row that `picks` names, the places where it does so. Such a segment's target is that row.
  RowSegments(OpenClQueue& queue, std::span<const std::uint32_t> picks);
  /// The rows of a sparse matrix, for multiply(). Row r has the terms from bounds[r] to before bounds[r + 1].
  RowSegments(OpenClQueue& queue, std::vector<std::uint32_t> bounds, std::span<const std::uint32_t> columns,
              std::span<const double> weights, std::span<const std::uint32_t> rows);

  /// That matrix times a vector. With no weights all are 1, and with no list of rows they count upwards.
  void multiply(const DeviceArray& vector, bool adds, DevicePlace result);
  void fold(RowOperation::Kind kind, std::size_t columns, DevicePlace m, DevicePlace result);
  /// Adds each segment's sum to its target.
  void add_sums(std::size_t columns, DevicePlace m, DevicePlace result);

  /// Lists of 32-bit numbers. The first and the last have no buffer where they would only count upwards.
  DeviceArray members, starts, targets;
  std::size_t count = 0;

 private:
  struct Stage {
    DeviceArray starts, results;
    std::size_t count;
  };

  void cut(std::vector<std::uint32_t> bounds);
  void run(RowOperation::Kind kind, std::size_t columns, DevicePlace m, bool adds, DevicePlace result);

  OpenClQueue& queue_;
  DeviceArray weights_;
  std::deque<Stage> stages_;  ///< None if the segments are short. Otherwise the last gives their results.
};

/// No buffer for an empty list.
[[nodiscard]] DeviceArray send_list(OpenClQueue& queue, std::span<const std::uint32_t> list);

}  // namespace admb
