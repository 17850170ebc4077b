#include "admb/analysis/replicates.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "admb/model/procedure.hpp"

namespace admb {
namespace {

/// The problem's objective at another run's estimates; NaN if that had other parameters.
double objective_at(Problem& problem, const FitOutcome& other, const FitOutcome& own) {
  if (!std::ranges::equal(other.parameters, own.parameters, {}, &Quantity::name, &Quantity::name)) return NAN;
  Vector natural = values_of(other.parameters);
  for (Eigen::Index i = 0; i < natural.size(); ++i)  // A bound that is NaN is none.
    natural[i] = std::fmin(std::fmax(natural[i], own.parameters[i].low), own.parameters[i].high);
  problem.objective().value(internal_values(natural));
  return declared_objective();
}

/// `here` is not the replicate's own objective if that had other data.
const char* judge_optimum(double here, const FitOutcome& other, const FitOutcome& own) {
  if (here < own.objective - same_objective) return "better";
  if (!(std::fabs(here - other.objective) <= same_objective)) return "other objective";
  return here <= own.objective + same_objective ? "same" : "worse";
}

}  // namespace

Replicates compare_replicates(Problem& problem, const Estimate& estimate, std::vector<Replicate> rows) {
  Replicates all{.rows = std::move(rows)};
  const FitOutcome& own = *all.rows[0].outcome;
  all.best_objective = own.objective;
  for (Replicate& row : std::span(all.rows).subspan(1)) {
    if (!row.outcome) continue;
    const double here = objective_at(problem, *row.outcome, own);
    row.optimum = judge_optimum(here, *row.outcome, own);
    if (row.optimum != "better" || here >= all.best_objective) continue;
    all.best = row.index;
    all.best_objective = here;
  }
  problem.return_to(estimate);

  const auto count = [&](const char* optimum) { return std::ranges::count(all.rows, optimum, &Replicate::optimum); };
  if (all.has_better_optimum()) {
    all.verdict = fmt::format(
        "a better optimum was found by {} of {} replicates. The best, number {}, has an objective of {:.10g} against "
        "this fit's {:.10g}",
        count("better"), all.rows.size() - 1, all.best, all.best_objective, own.objective);
  } else if (all.failures() == std::ssize(all.rows) - 1) {
    all.verdict = "Every replicate failed, so they say nothing about this fit.";
  } else {
    all.verdict = fmt::format(
        "No better optimum was found: {} reached this fit's, {} ended higher, and {} had another objective.",
        count("same"), count("worse"), count("other objective"));
    if (all.failures() > 0) all.verdict += fmt::format(" The other {} failed.", all.failures());
  }
  return all;
}

}  // namespace admb
