#pragma once

#include <cstdint>

/// What an evaluation does besides computing its objective, which a replay would leave undone.
namespace admb {

/// `deed` completes "the model ...", and must be a literal.
void note_unrepeatable(const char* deed);
void note_output();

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
