#include "admb/cli/session/channel.hpp"

#include <chrono>
#include <cstdlib>
#include <thread>

namespace admb {

Channel& Channel::open() {
  static auto* const channel = new Channel;
  return *channel;
}

Channel::Channel() {
  // The number is the protocol's version. The line end before it ends whatever TOP_OF_MAIN_SECTION has printed.
  write("\nadmb-cl session 1\n");
  std::thread([this] { send_pulses(); }).detach();
}

std::optional<Frame> Channel::receive() {
  is_working_ = false;
  std::optional<Frame> request = Frame::read([&](char* bytes, std::size_t count) { return pipes_.read(bytes, count); });
  is_working_ = request.has_value();
  return request;
}

void Channel::write(std::string_view bytes) {
  const std::scoped_lock lock(writing_);
  if (!pipes_.write(bytes)) std::_Exit(1);
}

void Channel::send_pulses() {
  constexpr std::chrono::milliseconds interval(250);
  for (;;) {
    std::this_thread::sleep_for(interval);
    if (is_working_) send({Frame::Kind::pulse});
  }
}

void end_with_input() {
  static const auto* const pipes = new platform::ParentPipes;  // The thread reads on while the program exits.
  std::thread([] {
    for (char ignored = 0; pipes->read(&ignored, 1);) continue;
    std::_Exit(1);
  }).detach();
}

}  // namespace admb
