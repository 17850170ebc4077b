#include "admb/process/messenger.hpp"

#include <mpi.h>

namespace {

/// MPI's default is to end the whole job on an error, so no call's result needs a look.
class MpiMessenger final : public admb::Messenger {
 public:
  MpiMessenger() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

  void send(int to, const char* bytes, int count) override { MPI_Send(bytes, count, MPI_CHAR, to, 0, MPI_COMM_WORLD); }

  int peek(int& from) override {
    int is_waiting = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &is_waiting, &status);
    if (is_waiting == 0) return -1;
    int count = 0;
    MPI_Get_count(&status, MPI_CHAR, &count);
    from = status.MPI_SOURCE;
    return count;
  }

  void receive(int from, char* bytes, int count) override {
    MPI_Recv(bytes, count, MPI_CHAR, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }

  void finish() override { MPI_Finalize(); }

 private:
  int rank_ = 0, size_ = 1;
};

}  // namespace

admb::Messenger* admb_start_mpi() {
  static MpiMessenger messenger;
  return &messenger;
}
