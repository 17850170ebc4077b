#pragma once

#include <cstdint>

namespace admb {

/// Watches this thread from its construction on.
class SideEffects {
 public:
  SideEffects();

  /// The last deed that was noted; null if none was.
  [[nodiscard]] static const char* unrepeatable();
  /// Whether a number was put on any stream, or anything reached the console or a file.
  [[nodiscard]] bool has_written() const;

 private:
  std::uint64_t output_before_;
};

}  // namespace admb
