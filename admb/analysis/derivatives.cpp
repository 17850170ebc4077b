#include "admb/analysis/derivatives.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "admb/arrays/walk.hpp"
#include "admb/device/dispatch.hpp"
#include "admb/device/profile.hpp"
#include "admb/model/declared_objects.hpp"
#include "admb/objective/directions.hpp"

namespace admb {
namespace {

/// Returns the starting values.
Vector enter_last_phase(Problem& problem) {
  problem.rewind();
  for (int phase = 1; phase <= Problem::last_phase(); ++phase) problem.start_phase(phase);
  problem.integrate_effects();
  return problem.active().start();
}

/// What each of declared_objects() holds now.
std::vector<std::vector<double>> declared_values() {
  std::vector<std::vector<double>> all;
  for (const DeclaredObject& object : declared_objects()) {
    std::vector<double>& values = all.emplace_back();
    if (object.value.rank() == 0) values.push_back(object.value.cell().value);
    for_each_vector(object.value, [&](const Storage& row) {
      for (int i = 0; i < row.size(); ++i) values.push_back(element(row, object.value.kind(), i).value);
    });
  }
  return all;
}

}  // namespace

std::size_t DerivativeReport::mismatches() const {
  return std::ranges::count(nearby.empty() ? at_start : nearby, Comparison::Verdict::mismatch, &Comparison::verdict);
}

std::size_t DerivativeReport::undecided() const {
  const auto is_open = [](const Comparison& row) { return row.verdict == Comparison::Verdict::undecided; };
  std::size_t count = 0;
  for (std::size_t i = 0; i < at_start.size(); ++i) {
    if (is_open(at_start[i]) && (nearby.empty() || is_open(nearby[i]))) ++count;
  }
  return count;
}

DerivativeReport check_derivatives(Problem& problem) {
  const Vector start = enter_last_phase(problem);
  Objective& objective = problem.objective();
  KernelTally kernels;
  const auto audited = [&](const Vector& x) {
    const dispatch::Audit audit(kernels);
    return objective.evaluate(x);
  };
  const Point first = audited(start);
  if (!std::isfinite(first.f)) throw objective.explain(first);
  DerivativeReport report{.names = problem.active().names(), .at_start = compare_each(objective, first)};
  Vector last = start;
  for (double distance = 0.05; report.mismatches() == 0 && distance > 1e-6; distance /= 10) {
    const Point nearby = audited(start + distance * random_direction(start.size(), 1));
    if (!nearby.is_finite()) continue;
    report.nearby = compare_each(objective, nearby);
    report.distance = distance;
    last = nearby.x;
    break;
  }
  report.kernels_passed = kernels.mismatches == 0 && dispatch::faults() == 0;
  report.is_unrepeatable = differs_from_itself(objective, last);
  if (report.is_unrepeatable) warn_of_drift(objective, last);
  return report;
}

double time_gradients(Problem& problem, int count) {
  constexpr int most_to_warm_up = 100;
  const Vector start = enter_last_phase(problem);
  Replay& replay = problem.replay();
  const dispatch::SinglePrecision if_asked_for;
  std::vector<double> times;
  for (int i = 0; std::ssize(times) < count; ++i) {
    const Vector x = start + 1e-3 * random_direction(start.size(), i);
    const bool is_warm = !replay.may_become_ready() || i >= most_to_warm_up;
    const profile::Stopwatch watch;
    const Point point = replay.evaluate(x);
    if (is_warm) times.push_back(watch.seconds());
    if (!point.is_finite()) throw replay.objective().explain(point);
    if (std::ssize(times) == count && !replay.confirm(point)) times.clear();
  }
  std::ranges::sort(times);
  return (times[(count - 1) / 2] + times[count / 2]) / 2;
}

void warn_of_drift(Objective& objective, const Vector& x) {
  constexpr std::size_t most_named = 6;
  objective.value(x);
  const std::vector<std::vector<double>> first = declared_values();
  objective.value(x);
  const std::vector<std::vector<double>> second = declared_values();

  const std::vector<DeclaredObject> objects = declared_objects();
  const auto is_same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  std::vector<std::string> names;
  // Those of DATA_SECTION come last, since a counter of evaluations is meant to differ.
  for (const DeclaredAs role : {DeclaredAs::working_variable, DeclaredAs::data}) {
    for (std::size_t i = 0; i < std::min(first.size(), second.size()) && names.size() < most_named; ++i) {
      if (objects[i].role == role && !std::ranges::equal(first[i], second[i], is_same))
        names.push_back(objects[i].name);
    }
  }
  warn(fmt::format(
      "the objective differs between two runs at one point{}, so the estimates and their standard errors are not to be "
      "trusted\nhint: a variable that is added to with += must be set to 0 in each run of PROCEDURE_SECTION; also look "
      "for a "
      "random draw there",
      names.empty() ? "" : fmt::format(", and so {} {}", names.size() == 1 ? "does" : "do", fmt::join(names, ", "))));
}

}  // namespace admb
