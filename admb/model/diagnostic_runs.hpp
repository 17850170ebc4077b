#pragma once

#include "admb/objective/derivative_check.hpp"
#include "admb/objective/replay.hpp"

/// What a model program does instead of fitting.
namespace admb {

/// -check: tabulates every derivative at `start`, checks again nearby, and returns whether all are right.
[[nodiscard]] bool check_every_derivative(Objective& objective, const Vector& start, const Namer& name);

/// -bench: prints the median time of `count` gradients, each at a different point near `start`, once replay has
/// started if it can.
void time_gradients(Replay& replay, const Vector& start, int count);

}  // namespace admb
