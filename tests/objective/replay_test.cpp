#include "admb/objective/replay.hpp"

#include "admb/objective/directions.hpp"
#include "admb/optimise/minimise.hpp"
#include "tests/support/derivatives.hpp"
#include "tests/support/helpers.hpp"
#include "tests/support/random_program.hpp"

namespace {

using namespace admb;
using Habits = RandomProgram::Habits;
constexpr int inputs = RandomProgram::inputs;

bool are_same(const Point& a, const Point& b) {
  return std::fabs(a.f - b.f) <= 1e-11 * (1 + std::fabs(b.f)) &&
         (a.gradient - b.gradient).norm() <= 1e-10 * (1 + b.gradient.norm());
}

struct Walk {
  int replays = 0;
  std::string summary;
};

/// Evaluates at 40 points; coordinate 0 goes as `path` says, and the others wander.
Walk walk(
    const Function& function, ReplayMode mode = ReplayMode::always,
    double (*path)(int) = [](int i) { return 0.01 * i; }) {
  Objective objective = objective_from(function);
  Replay replay(objective, mode);
  Walk result;
  for (int i = 0; i < 40; ++i) {
    Vector x = random_direction(inputs, i);
    x[0] = path(i);
    const Point point = replay.evaluate(x);
    result.replays += point.is_replayed ? 1 : 0;
    if (replay.is_confirmation_due()) CHECK(replay.confirm(point));
  }
  result.summary = replay.summary();
  return result;
}

/// Costly enough for -replay auto.
dvariable busy(const dvar_vector& x) {
  dvariable total;
  for (int i = 0; i < 3000; ++i) total += log_normal_density(0.001 * i, x(2), 1.0 + square(x(1)));
  return total;
}

}  // namespace

TEST_CASE("along random walks, what leaves a trace on the tape never makes a replay wrong") {
  std::array<int, 4> replays{};
  for (unsigned seed = 1; seed <= 240; ++seed) {
    CAPTURE(seed);
    const Habits habits{.compares = seed % 4 > 0, .takes_values = seed % 4 == 2, .keeps_leftovers = seed % 4 == 3};
    Objective objective = objective_from(RandomProgram(seed, habits));
    Objective twin = objective_from(RandomProgram(seed, habits));
    Replay replay(objective, ReplayMode::always);
    Vector x = 0.5 * random_direction(inputs, seed);
    // As at the start of a later phase, the first recording follows an evaluation at its own point.
    CHECK(objective.value(x) == twin.value(x));
    for (unsigned step = 0; step < 25;
         ++step, x += (step % 6 == 0 ? 0.5 : 0.02) * random_direction(inputs, seed + step)) {
      const Point point = replay.evaluate(x);
      CHECK(are_same(point, twin.evaluate(x)));
      replays.at(seed % 4) += point.is_replayed ? 1 : 0;
      if (replay.is_confirmation_due()) CHECK(replay.confirm(point));
    }
    if (!habits.compares) CHECK_CONTAINS(replay.summary(), "Replay: 22 of 25");
  }
  CHECK(replays[1] > 500);
  CHECK(replays[3] == 0);
}

TEST_CASE("a random fit ends at a minimum of the model's own code, whatever it does behind the tape's back") {
  int taken_back = 0;
  for (unsigned seed = 1; seed <= 150; ++seed) {
    CAPTURE(seed);
    // The third call of a model that changes then is the last, which was to confirm the fit.
    const Habits habits{.branches_on_values = seed % 3 == 1, .changes_at_call = seed % 3 == 2 ? 3 : 0};
    std::array<Fit, 2> fits;
    for (const ReplayMode mode : {ReplayMode::always, ReplayMode::never}) {
      Objective objective = objective_from(RandomProgram(seed, habits));
      Replay replay(objective, mode);
      const Fit fit = fits.at(mode == ReplayMode::never) =
          minimise(replay, Vector::Constant(inputs, -0.6), {.gradient_limit = 1e-7});
      taken_back += contains(replay.summary(), "disagreed") ? 1 : 0;
      CHECK(!fit.point.is_replayed);
      CHECK(are_same(fit.point, objective.evaluate(fit.point.x)));
    }
    if (fits[0].point.f == near(fits[1].point.f, 1e-9, 1)) continue;
    // The paths differ, and a few of these models have several minima. Each end must then be one, by the model's own
    // code alone.
    Objective own = objective_from(RandomProgram(seed, habits));
    for (int call = 0; call <= habits.changes_at_call; ++call) own.value(fits[0].point.x);
    Replay unreplayed(own, ReplayMode::never);
    CHECK(minimise(unreplayed, fits[0].point.x, {.gradient_limit = 1e-7}).point.f == near(fits[0].point.f, 1e-9, 1));
  }
  CHECK(taken_back > 40);
}

TEST_CASE("a replay for a sampler is right at every point, even of a model that branches on value()") {
  int replays = 0;
  for (unsigned seed = 1; seed <= 120; ++seed) {
    CAPTURE(seed);
    const Habits habits{.compares = seed % 2 == 0, .branches_on_values = seed % 3 == 0};
    Objective objective = objective_from(RandomProgram(seed, habits));
    Objective own = objective_from(RandomProgram(seed, habits));
    Replay replay(objective, ReplayMode::always, Replay::Cover::guarded);
    for (unsigned step = 0; step < 30; ++step) {
      // Short steps let replay start, and long ones cross the branches. Nothing is confirmed.
      const Vector x =
          0.5 * random_direction(inputs, seed) + (step < 10 ? 0.001 : 1.5) * random_direction(inputs, seed + step);
      const Point point = replay.evaluate(x);
      CHECK(are_same(point, own.evaluate(x)));
      replays += point.is_replayed ? 1 : 0;
    }
  }
  CHECK(replays > 1000);
}

TEST_CASE("a guard that changes nothing is dropped, and one that keeps failing suspends replay") {
  const auto alternating = [](int i) { return i > 5 && i % 2 == 0 ? 1.0 + i : -1.0 - i; };
  int count = 0;
  const Function counts_only = [&](const dvar_vector& x) {
    if (x(1) > 0.0) ++count;
    return norm2(x);
  };
  CHECK(walk(counts_only, ReplayMode::always, alternating).replays > 30);
  const Walk flapping =
      walk([](const dvar_vector& x) { return x(1) > 0.0 ? norm2(x) : sum(x); }, ReplayMode::always, alternating);
  CHECK(flapping.replays < 10);
  CHECK_CONTAINS(flapping.summary, "comparisons of variables kept changing");
  const Walk once = walk([](const dvar_vector& x) { return x(1) > 0.195 ? norm2(x) : sum(x); });
  CHECK_CONTAINS(once.summary, "from 2 optimised recordings");
}

TEST_CASE("an evaluation with a side effect is not replayed") {
  CHECK(walk(busy, ReplayMode::automatic).replays > 25);
  CHECK(walk(busy, ReplayMode::never).replays == 0);

  const TemporaryFile file("");
  std::ofstream buffered(file.path());
  const Function writes = [&](const dvar_vector& x) {
    buffered << x(1) << '\n';
    return busy(x);
  };
  CHECK_CONTAINS(walk(writes, ReplayMode::automatic).summary,
                 "not used.\n  It was not used while the model prints or writes");
  CHECK(walk(writes, ReplayMode::always).replays > 30);

  const random_number_generator rng(1);
  const Function draws = [&](const dvar_vector& x) {
    randu(rng);
    return busy(x);
  };
  CHECK_CONTAINS(walk(draws).summary, "not used.\n  It was not used while the model draws random numbers");
  const Function adjoint_code = [](const dvar_vector& x) {
    gradient_structure::GRAD_STACK1->set_gradient_stack([] {});
    return norm2(x);
  };
  CHECK_CONTAINS(walk(adjoint_code).summary, "not used.\n  It was not used while the model runs adjoint code");
}

TEST_CASE("an assignment to value() that leaves no trace is caught when the program is first tried") {
  const Walk result = walk([](const dvar_vector& x) {
    const dvariable copy = x(2);
    value(copy) += 1;
    return square(copy + x(1));
  });
  CHECK(result.replays == 0);
  CHECK_CONTAINS(result.summary, "did not reproduce its recording");
}
