// The reference is the closed form of the fit: the mean that a Poisson regression on one constant finds.
#include "admb/optimise/minimise.hpp"
#include "contrib.h"
#include "tests/support/derivatives.hpp"
#include "tests/support/helpers.hpp"

namespace {

using namespace admb;

struct VectorFit {
  int runs = 0;
  double mean = 0;
  std::string check;
};

/// `offset_of(x, run)` is added to the log of the mean.
VectorFit fit_counts(const std::function<dvariable(const dvariable&, int)>& offset_of) {
  const dvector counts(1, 60000);
  counts.generate([i = 0]() mutable { return i++ % 5; });
  const dvector ones = 1.0 + 0.0 * counts;
  VectorFit result;
  Objective objective = objective_from([&](const dvar_vector& x) {
    const dvar_vector log_means = x(1) * ones + offset_of(x(1), ++result.runs);
    return sum(exp(log_means) - elem_prod(counts, log_means));
  });
  Replay replay(objective, ReplayMode::automatic);
  DerivativeCheck check;
  FitOptions options;
  options.check = &check;
  options.check_interval = 200;
  options.name = [](Eigen::Index /*i*/) { return std::string("x"); };
  result.mean = std::exp(minimise(replay, Vector{{0.1}}, options).point.x[0]);
  result.check = check.summary();
  return result;
}

}  // namespace

TEST_CASE("a vector template runs its own code twice in a phase, and is still checked") {
  const VectorFit fit = fit_counts([](const dvariable& /*x*/, int /*run*/) { return dvariable(0.0); });
  CHECK(fit.mean == near(2, 1e-8));
  CHECK(fit.runs == 2);
  CHECK_CONTAINS(fit.check, "2 gradients");
  CHECK_CONTAINS(fit.check, "passed");
}

TEST_CASE("a vector template whose first run is unlike the rest ends at the minimum of the rest") {
  const VectorFit fit = fit_counts([](const dvariable& /*x*/, int run) { return dvariable(run == 1 ? 0.3 : 0.0); });
  CHECK(fit.mean == near(2, 1e-8));
}

TEST_CASE("a vector template that cuts a derivative with value() fails the check") {
  const Warnings warnings;
  CHECK_CONTAINS(fit_counts([](const dvariable& x, int /*run*/) { return dvariable(0.2 * value(x)); }).check, "FAILED");
}
