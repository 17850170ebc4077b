#include "admb/objective/costs.hpp"

#include <algorithm>

namespace admb {
namespace {

double counted(const Tape& tape, double fixed, double per_entry, double per_slot, double per_constant) {
  return fixed + per_entry * static_cast<double>(tape.entries().size()) +
         per_slot * static_cast<double>(tape.slot_count()) + per_constant * static_cast<double>(tape.data_size());
}

}  // namespace

double recording_time(const Tape& recording) { return counted(recording, 2000, 25, 3, 1) + recording.kernel_time(); }

double compilation_time(const Tape& recording) {
  // Long vectors are mostly fused whole, unless their elements are gathered or used one by one.
  double in_long_vectors = 0;
  double singly = 0;
  for (const Entry& entry : recording.entries()) {
    const bool is_long = entry.count >= least_rows_to_fuse && entry.op != Op::gather;
    (is_long ? in_long_vectors : singly) +=
        is_reduction(entry.op) ? 1 + entry.count / 8.0 : std::max<Index>(entry.count, 1);
  }
  return counted(recording, 2e5, 20, 3, 6) + 100 * (singly + std::min(in_long_vectors, 4 * singly));
}

double replay_time(const Program& program) {
  return counted(program.tape(), 1000, 10, 2, 0.5) + program.tape().kernel_time() + program.resident_gradient_time();
}

double hessian_time(const Tape& differentiated, const Program* program, double work, double inputs) {
  const double linearising = program == nullptr
                                 ? 4 * recording_time(differentiated)
                                 : counted(differentiated, 8000, 10, 25, 0) + program->resident_hessian_time();
  return linearising + 0.2 * work * (inputs + 16) + 0.05 * inputs * inputs * inputs;
}

}  // namespace admb
