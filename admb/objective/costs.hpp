#pragma once

#include "admb/graph/program.hpp"

/// Roughly how many nanoseconds things take on one core. They are counted, not timed, so that fits repeat.
namespace admb {

/// A shorter sum gains nothing from being fused.
constexpr std::size_t least_rows_to_fuse = 512;

/// Of the time of a recording, for a model whose sums are not fused.
constexpr double share_saved_by_replay = 0.7;

/// Recording this tape, with its gradient.
[[nodiscard]] double recording_time(const Tape& recording);
/// Making a Program of it.
[[nodiscard]] double compilation_time(const Tape& recording);
[[nodiscard]] double replay_time(const Program& program);

/// A Hessian and its factorisation, where `work` is that of its LinearGraph. `program` is null for a recording.
[[nodiscard]] double hessian_time(const Tape& differentiated, const Program* program, double work, double inputs);

}  // namespace admb
