#pragma once

#include "admb/device/opencl/opencl_segments.hpp"

namespace admb {

/// The groups of a median, minimum or maximum that many work-items search together; see long_groups.cl. No work-item's
/// time then grows with the length of a group.
class LongGroups {
 public:
  static constexpr std::size_t longest_for_one_item = 512;

  /// `all` has the operation's groups, and must outlive this object.
  LongGroups(OpenClQueue& queue, const RowOperation& operation, const RowSegments& all);

  /// Sets these groups' rows of the result.
  void find_medians(DevicePlace m, DevicePlace result);
  /// Adds the adjoints of their rows of the result to those of the members that they picked. A median's are those of
  /// the last find_medians().
  void pass_back(DevicePlace m, DevicePlace weights);

 private:
  void search(DevicePlace m);

  OpenClQueue& queue_;
  const RowSegments& all_;
  RowOperation::Kind kind_;
  cl_long columns_;
  cl_long group_columns_ = 0, piece_columns_ = 0;  ///< How many columns the groups have in all, and their pieces.
  int place_bits_ = 0;                             ///< That a member's place in its group needs.
  DeviceArray groups_, pieces_, searches_;
};

}  // namespace admb
