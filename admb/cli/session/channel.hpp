#pragma once

#include <atomic>
#include <mutex>

#include "admb/base/platform/parent_pipes.hpp"
#include "admb/cli/session/frame.hpp"

namespace admb {

/// A session's way to its client. While the program works, a thread sends pulses: they let a client that waits in a
/// plain read notice Ctrl-C, and they end the program once its client has gone, even if the model never returns.
class Channel {
 public:
  /// The first call takes standard input and output, and greets the client. The channel is never destroyed, since a
  /// model may call exit() while a pulse is on its way.
  static Channel& open();

  /// Waits for a request; nothing once the client has closed its end.
  [[nodiscard]] std::optional<Frame> receive();
  void send(const Frame& frame) { write(frame.bytes()); }

 private:
  Channel();
  void write(std::string_view bytes);
  [[noreturn]] void send_pulses();

  platform::ParentPipes pipes_;
  std::mutex writing_;
  std::atomic<bool> is_working_ = true;
};

/// For a run that is no session: ends the program at once when its standard input closes, as it does when a client is
/// killed. What the program prints goes to standard error.
void end_with_input();

}  // namespace admb
