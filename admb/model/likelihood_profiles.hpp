#pragma once

#include "admb/model/function_minimizer.hpp"
#include "admb/objective/objective.hpp"

namespace admb {

/// -lprof: profiles each likeprof_number from the estimate, and writes its .plt. Leaves the model evaluated elsewhere.
void profile_likelihoods(function_minimizer& model, const Vector& estimate);

}  // namespace admb
