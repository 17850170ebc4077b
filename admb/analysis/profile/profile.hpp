#pragma once

#include "admb/analysis/problem.hpp"
#include "admb/optimise/profile_curve.hpp"

namespace admb {

struct Profile {
  std::string name;
  double estimate, error;
  ProfileCurve curve;
};

struct ProfileRequest {
  /// The quantity's standard error, which sets the steps. Without one it comes from the profile's own curvature.
  std::optional<double> error;
  int memory = 0;  ///< If not 0, its fits use the limited-memory method with this many steps.
};

/// The model's likeprof_numbers, in the order declared.
[[nodiscard]] std::vector<const param_likeprof_number*> profiled_quantities();

/// Profiles one of them from the problem's latest estimate, and leaves the model there. It warns of what makes the
/// limits doubtful; and returns nothing, with a warning, if the quantity has no profile.
[[nodiscard]] std::optional<Profile> profile_likelihood(Problem& problem, const Estimate& estimate,
                                                        const param_likeprof_number& quantity,
                                                        const ProfileRequest& request = {});

}  // namespace admb
