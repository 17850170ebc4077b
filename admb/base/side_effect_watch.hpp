#pragma once

#include <cstdint>
#include <ios>
#include <optional>

namespace admb {

/// Like note_output(), for a number that is put on this stream.
void note_number_on(std::ios_base& stream);
/// The model has opened a file for writing, and thereby emptied it.
void note_rewritten_file(const char* name);

/// Watches this thread for as long as it exists. There is one at a time.
class SideEffects {
 public:
  SideEffects();
  SideEffects(const SideEffects&) = delete;
  SideEffects& operator=(const SideEffects&) = delete;
  ~SideEffects();

  /// The last deed that was noted; null if none was.
  [[nodiscard]] static const char* unrepeatable();

  /// What tells the output so far from that of another evaluation: a hash of the text on the console's streams, and of
  /// the names of files that were written from their start and closed. It is 0 if there was nothing to see. Evaluations
  /// with the same hash lose nothing if only the last of them runs. Gives nothing after any other output.
  [[nodiscard]] std::optional<std::uint64_t> output() const;

 private:
  std::uint64_t noted_before_, bytes_before_;
};

}  // namespace admb
