#pragma once

#include "admb/graph/fingerprint.hpp"
#include "admb/graph/program.hpp"
#include "admb/objective/objective.hpp"

namespace admb {

Fingerprint fingerprint_at(Objective& objective, const Vector& x);
/// With every guard.
Program compiled(Objective& objective, const Vector& x, std::size_t least_rows);
Point replayed(Program& program, const Vector& x);

/// Returns false if the program gave way. Sums run in another order, which the tolerance allows for.
bool check_against_recording(Objective& objective, Program& program, const Vector& x, double tolerance = 1e-11);

}  // namespace admb
