#pragma once

#include "admb/objective/objective.hpp"

namespace admb {

/// -jitter: perturbs the starting value of every parameter that some phase estimates, by this replicate's seed.
void jitter_starting_values(double size);

/// -replicates: runs those that have not been done, writes their table, and says whether any found a better optimum of
/// `objective` than this run's fit. Leaves the model evaluated elsewhere.
void run_replicates(Objective& objective, int count);

/// If this run is one of those, leaves its findings for the run that started it.
void leave_replicate_result();

}  // namespace admb
