#include "admb/objective/costs.hpp"

#include <algorithm>
#include <map>

namespace admb {
namespace {

/// Nanoseconds for a pass over a tape. They are rough, and only their ratios matter.
struct PassCost {
  double fixed, per_entry, per_slot, per_constant;

  [[nodiscard]] double of(const Tape& tape) const {
    return fixed + per_entry * static_cast<double>(tape.entries().size()) +
           per_slot * static_cast<double>(tape.slot_count()) +
           per_constant * static_cast<double>(tape.data_size() + tape.scattered_terms());
  }
};

constexpr PassCost recording_pass{2000, 25, 3, 1};     // The model's code, and a reverse sweep.
constexpr PassCost replay_pass{1000, 10, 2, 0.5};      // A forward and a reverse sweep.
constexpr PassCost compiling_pass{2e5, 20, 3, 6};      // Reading a recording, and setting a program up.
constexpr PassCost linearising_pass{8000, 10, 25, 0};  // Making a LinearGraph of a program's tape.

constexpr double per_graph_node = 100;  // To merge, fuse and schedule one operation on single numbers.
constexpr double cached_nodes = 2e5;    // A larger graph outgrows the cache.
constexpr double more_per_uncached_node = 170;
constexpr double terms_a_node = 8;             // So many terms of a sum cost as much as one node.
constexpr double long_nodes_a_single = 4;      // So many elements of long vectors are taken apart for each single node.
constexpr double recordings_to_linearise = 4;  // Making a LinearGraph of a recording.
constexpr double per_edge_and_direction = 0.2;  // Sweeps of a LinearGraph, with SIMD across the directions.
constexpr double directions_a_sweep = 16;       // A sweep costs as much with fewer.
constexpr double per_cubed_input = 0.05;        // The Hessian's Cholesky factor.

/// Whether a running total goes on, on single numbers, wherever a long tape is sampled. Such a loop mostly needs no
/// graph.
bool is_one_long_loop(const Tape& recording) {
  constexpr std::size_t samples = 16, entries_a_sample = 256;
  constexpr int least_additions = 4;
  const std::span<const Entry> entries = recording.entries();
  if (entries.size() < 2 * samples * entries_a_sample) return false;
  for (std::size_t sample = 0; sample < samples; ++sample) {
    const std::span<const Entry> part =
        entries.subspan((2 * sample + 1) * entries.size() / (2 * samples), entries_a_sample);
    std::map<Index, int> additions;  // By slot, how many have led to it.
    int most = 0;
    for (const Entry& entry : part) {
      if (result_count(entry) > 1) return false;
      if (entry.count > 0 || (entry.op != Op::add && entry.op != Op::subtract)) continue;
      most = std::max(most, additions[entry.result] = additions[entry.left] + 1);
    }
    // A chain that starts anew in each pass is shorter than a total's.
    const auto chains = std::ranges::count(additions, most, &std::pair<const Index, int>::second);
    if (most < least_additions || chains > 2) return false;
  }
  return true;
}

}  // namespace

double recording_time(const Tape& recording) { return recording_pass.of(recording) + recording.kernel_time(); }

double compilation_time(const Tape& recording) {
  if (is_one_long_loop(recording)) return compiling_pass.of(recording);
  // Long vectors are mostly fused whole, unless their elements are gathered or used one by one.
  double in_long_vectors = 0;
  double singly = static_cast<double>(recording.scattered_terms()) / terms_a_node;
  for (const Entry& entry : recording.entries()) {
    const double of_entry = is_reduction(entry.op) ? 1 + entry.count / terms_a_node : std::max<Index>(entry.count, 1);
    if (entry.count >= least_rows_to_fuse && entry.op != Op::gather) {
      in_long_vectors += of_entry;
    } else {
      singly += of_entry;
    }
  }
  const double nodes = singly + std::min(in_long_vectors, long_nodes_a_single * singly);
  return compiling_pass.of(recording) + per_graph_node * nodes +
         more_per_uncached_node * std::max(nodes - cached_nodes, 0.0);
}

double replay_time(const Program& program) {
  return replay_pass.of(program.tape()) + program.tape().kernel_time() + program.resident_gradient_time();
}

double hessian_time(const Tape& differentiated, const Program* program, double work, double inputs) {
  const double linearising = program == nullptr
                                 ? recordings_to_linearise * recording_time(differentiated)
                                 : linearising_pass.of(differentiated) + program->resident_hessian_time();
  return linearising + per_edge_and_direction * work * (inputs + directions_a_sweep) +
         per_cubed_input * inputs * inputs * inputs;
}

}  // namespace admb
