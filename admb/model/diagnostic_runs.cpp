#include "admb/model/diagnostic_runs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "admb/device/dispatch.hpp"
#include "admb/device/profile.hpp"
#include "admb/objective/directions.hpp"

namespace admb {

bool check_every_derivative(Objective& objective, const Vector& start, const Namer& name) {
  KernelTally kernels;
  const auto audited = [&](const Vector& x) {
    const dispatch::Audit audit(kernels);
    return objective.evaluate(x);
  };
  const Point first = audited(start);
  if (!std::isfinite(first.f)) throw objective.explain(first);
  std::cout << "Derivatives in the minimiser's own coordinates, at the starting values of the last phase:\n";
  int mismatches = tabulate_derivatives(objective, first, name, false, std::cout);

  // Starting values are often zeros, at which a missing term vanishes.
  for (double distance = 0.05; mismatches == 0 && distance > 1e-6; distance /= 10) {
    const Point nearby = audited(start + distance * random_direction(start.size(), 1));
    if (!nearby.is_finite()) continue;
    std::cout << fmt::format("Checking again within {} of them.\n", distance);
    mismatches = tabulate_derivatives(objective, nearby, name, true, std::cout);
    break;
  }
  const bool kernels_passed = kernels.mismatches == 0 && dispatch::faults() == 0;
  std::cout << fmt::format("{} of {} derivatives disagree with finite differences{}.\n", mismatches, start.size(),
                           kernels_passed ? "" : ", and a kernel failed its check");
  return mismatches == 0 && kernels_passed;
}

void time_gradients(Replay& replay, const Vector& start, int count) {
  constexpr int most_to_warm_up = 100;
  const dispatch::SinglePrecision if_asked_for;
  std::vector<double> times;
  for (int i = 0; std::ssize(times) < count; ++i) {
    const Vector x = start + 1e-3 * random_direction(start.size(), i);
    const bool is_warm = !replay.may_become_ready() || i >= most_to_warm_up;
    const profile::Stopwatch watch;
    const Point point = replay.evaluate(x);
    if (is_warm) times.push_back(1e3 * watch.seconds());
    if (!point.is_finite()) throw replay.objective().explain(point);
    if (std::ssize(times) == count && !replay.confirm(point)) times.clear();
  }
  std::ranges::sort(times);
  std::cout << fmt::format("gradient_ms {:.6f}\n", (times[(count - 1) / 2] + times[count / 2]) / 2);
}

}  // namespace admb
