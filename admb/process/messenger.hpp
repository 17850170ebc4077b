#pragma once

namespace admb {

/// Messages between the ranks of an MPI job. A library of its own implements it, and is loaded only under a launcher,
/// so that a model neither needs MPI nor waits for it otherwise. Nothing here blocks for long.
class Messenger {
 public:
  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  virtual void send(int to, const char* bytes, int count) = 0;
  /// The length of a message that is waiting, and its sender; or -1 if there is none.
  [[nodiscard]] virtual int peek(int& from) = 0;
  virtual void receive(int from, char* bytes, int count) = 0;
  /// Every rank calls this, last.
  virtual void finish() = 0;

 protected:
  ~Messenger() = default;
};

}  // namespace admb

/// Starts MPI. Call it once.
extern "C" admb::Messenger* admb_start_mpi();
