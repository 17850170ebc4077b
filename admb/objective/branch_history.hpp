#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "admb/tape/tape.hpp"

namespace admb {

/// Which lines of a template have comparisons whose outcomes change from one recording to another.
class BranchHistory {
 public:
  /// Returns whether any line's outcomes differ from those of the recording that was added before.
  bool add(const Tape& recording);

  [[nodiscard]] const std::set<std::uint32_t>& changing_lines() const { return changing_lines_; }

 private:
  std::map<std::uint32_t, std::uint64_t> outcomes_;  ///< A hash of the last recording's, by line.
  std::set<std::uint32_t> changing_lines_;
  bool is_empty_ = true;
};

}  // namespace admb
