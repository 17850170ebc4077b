#pragma once

#include <vector>

#include "admb/tape/tape.hpp"

namespace admb {

/// Follows the random effects through the next recording. The Laplace approximation differentiates what depends on them
/// three times and element by element, which a large operation other than a kernel does not allow. So such an operation
/// asks depends_on_effects(), and if it does, records itself from single numbers.
class EffectTracker {
 public:
  /// The effects are the last of the recording's inputs.
  EffectTracker(std::size_t parameters, std::size_t effects);
  EffectTracker(const EffectTracker&) = delete;
  EffectTracker& operator=(const EffectTracker&) = delete;
  ~EffectTracker();

  [[nodiscard]] static bool exists();
  [[nodiscard]] bool reaches(Cell variable);

 private:
  [[nodiscard]] bool reaches(Range range, std::size_t first, std::size_t count) const;
  void follow(const Entry& entry);

  std::vector<bool> is_reached_;  ///< By slot.
  std::size_t followed_ = 0;      ///< Entries.
};

/// Whether any of an operand's n elements may depend on a random effect. False unless there is an EffectTracker.
[[nodiscard]] bool depends_on_effects(const Operand& operand, std::size_t n);

}  // namespace admb
