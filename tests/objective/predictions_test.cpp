// Replays that go beyond what one recording shows: merged branches, and values that the model read. The reference is
// the model's own code.
#include <random>

#include "admb/objective/directions.hpp"
#include "admb/objective/hessian.hpp"
#include "admb/objective/replay.hpp"
#include "admb/optimise/minimise.hpp"
#include "contrib.h"
#include "tests/support/derivatives.hpp"
#include "tests/support/helpers.hpp"

namespace {

using namespace admb;

constexpr int parameter_count = 6;

/// How a loop branches. Each gives a convex objective with a continuous gradient, so that a fit has one end.
enum class Style {
  huber,
  three_ways,
  one_sided_differences,
  clamp,
  computes_again,
  not_finite_elsewhere,
  weights_by_group,
  filled_vector,
  variable_weight,
  // The other outcome of these cannot be told from the other passes.
  rare_weights,
  any_weights,
  total_under_a_square,
  changes_a_variable,
  two_callers,
  count
};
constexpr int regular_styles = static_cast<int>(Style::rare_weights);

/// A regression with one or two loops that branch.
class RandomBranches {
 public:
  RandomBranches(unsigned seed, std::vector<Style> styles) : styles_(std::move(styles)) {
    std::mt19937 random(seed);
    rows_ = std::array{24, 60, 150}[random() % 3];
    data_.allocate(1, 4, 1, rows_);
    data_.generate([&] { return static_cast<double>(random() % 4001) / 1000 - 2.0005; });
    if (seed % 4 == 0) data_(2, 3) = 1;  // A factor of 1 records nothing, so this pass differs from the others.
    start_ = seed % 3 == 0 ? 0 : 1.5;
    has_prior_first_ = seed % 2 == 0;
  }

  dvariable operator()(const dvar_vector& x) const {
    dvariable total = start_;
    if (has_prior_first_) total += 0.1 * norm2(x);
    for (std::size_t loop = 0; loop < styles_.size(); ++loop) {
      template_line = Line(10 + loop);
      add_loop(styles_[loop], x, total);
    }
    if (!has_prior_first_) total += 0.1 * norm2(x);
    return total;
  }

 private:
  [[nodiscard]] dvariable residual(const dvar_vector& x, int i) const {
    return data_(1, i) - x(1) - x(2) * data_(2, i) - x(3) * data_(3, i);
  }

  static dvariable huber(const dvariable& r) { return fabs(r) < 1 ? 0.5 * square(r) : fabs(r) - 0.5; }

  void add_differences(const dvar_vector& x, dvariable& total) const {
    const dvar_vector curve = x(4) * data_(2) + x(5) * data_(3) + x(6) * data_(4) + data_(1);
    dvar_vector penalties(1, 2);
    for (int i = 1; i < rows_; ++i) {
      if (curve(i) > curve(i + 1)) penalties(2) += 1.25 * square(curve(i) - curve(i + 1));
    }
    penalties(1) = norm2(curve) / 50;
    total += 0.7 * sum(penalties);
  }

  void add_loop(Style style, const dvar_vector& x, dvariable& total) const {
    if (style == Style::one_sided_differences) return add_differences(x, total);
    const dvar_vector parts(1, style == Style::filled_vector ? rows_ : 2);
    const dvariable weight = 1.0 + square(x(6));
    dvariable other = x(5);
    for (int i = 1; i <= rows_; ++i) {
      dvariable r = residual(x, i);
      const int half = i <= rows_ / 2 ? 1 : 2;
      switch (style) {
        case Style::huber:
          total += huber(r);
          break;
        case Style::three_ways:
          total = r < -1 ? total - r - 0.5 : r > 0.5 ? total + 0.5 * r - 0.125 : total + r * r / 2;
          break;
        case Style::clamp:
          if (r < 0) r = 0;
          total += square(r);
          break;
        case Style::computes_again:
          if (r > 0) total += cube(residual(x, i));
          break;
        case Style::not_finite_elsewhere:
          total += r > 0 ? square(r) * sqrt(r) : square(r) * sqrt(-r) * 2;
          break;
        case Style::weights_by_group:
          if (r > 0) parts(half) += square(r) / (0.5 + half);
          break;
        case Style::filled_vector:
          parts(i) = huber(r);
          break;
        case Style::variable_weight:
          if (r > 0) total += square(r) / weight;
          break;
        case Style::rare_weights:
          if (r > 0) total += (i % 23 == 5 ? 3.0 : 0.5) * square(r);
          break;
        case Style::any_weights:
          total += (2.1 + data_(4, i)) * huber(r);
          break;
        case Style::total_under_a_square:
          if (r > 0) parts(1) += square(r);
          break;
        case Style::changes_a_variable:
          if (r > 0) total += square(r);
          if (i % 17 == 0 && value(r) > 0) other += square(r);
          break;
        default:
          if (r > 0) parts(i < rows_ - 3 ? 2 : 1) += square(r);
      }
    }
    const bool is_squared = style == Style::total_under_a_square || style == Style::two_callers;
    total += is_squared ? square(parts(1)) / rows_ + parts(2) : sum(parts);
    total += exp(other / 4) + square(x(6));
  }

  std::vector<Style> styles_;
  int rows_;
  dmatrix data_;
  double start_;
  bool has_prior_first_;
};

/// Walks about, checks each evaluation to second order, and returns how many of 30 were replayed.
int replays_on_a_walk(const Function& function, unsigned seed, Replay::Cover cover = Replay::Cover::confirmed) {
  Objective objective = objective_from(function);
  Objective own = objective_from(function);
  Replay replay(objective, ReplayMode::always, cover);
  int replays = 0;
  for (unsigned step = 0; step < 30; ++step) {
    const Vector x = 0.4 * random_direction(parameter_count, 100 * seed + step);
    const Point point = replay.evaluate(x);
    if (!point.is_replayed) continue;
    ++replays;
    const Matrix hessian = hessian_of_recording(parameter_count, replay.last_tape())->matrix;
    const Point expected = own.evaluate(x);
    CHECK(point.f == near(expected.f, 1e-11, 1));
    CHECK(point.gradient.isApprox(expected.gradient, 1e-10));
    CHECK(hessian.isApprox(hessian_of_recording(parameter_count)->matrix, 1e-10));
    if (replay.is_confirmation_due() || step == 29) CHECK(replay.confirm(point));
  }
  return replays;
}

}  // namespace

TEST_CASE("loops that branch are replayed whichever way their comparisons go, and are right at every point") {
  for (int style = 0; style < regular_styles; ++style) {
    CAPTURE(style);
    int replays = 0;
    constexpr int seeds = 12;
    for (unsigned seed = 1; seed <= seeds; ++seed) {
      CAPTURE(seed);
      std::vector styles{static_cast<Style>(style)};
      if (seed > 8) styles.push_back(static_cast<Style>((style + seed) % regular_styles));
      replays += replays_on_a_walk(RandomBranches(seed, styles), seed);
    }
    CHECK(replays > 10 * seeds);
  }
}

TEST_CASE("a sampler's replay merges no branch and follows no value") {
  CHECK(replays_on_a_walk(RandomBranches(2, {Style::huber}), 1, Replay::Cover::guarded) == 0);
  CHECK(replays_on_a_walk([](const dvar_vector& x) { return value(x(1)) * norm2(x); }, 1, Replay::Cover::guarded) == 0);
}

TEST_CASE("a fit of a branching model ends where it does without replay, even if its branches are not regular") {
  int merged = 0;
  int taken_back = 0;
  constexpr int styles = static_cast<int>(Style::count);
  for (unsigned seed = 0; seed < 20 * styles; ++seed) {
    CAPTURE(seed);
    std::vector loops{static_cast<Style>(seed % styles)};
    if (seed % 3 == 0) loops.push_back(static_cast<Style>(seed / styles % styles));
    std::vector<Point> ends;
    for (const ReplayMode mode : {ReplayMode::never, ReplayMode::automatic, ReplayMode::always}) {
      Objective objective = objective_from(RandomBranches(seed / 2, loops));
      Replay replay(objective, mode);
      ends.push_back(minimise(replay, 0.5 * random_direction(parameter_count, seed), {.gradient_limit = 1e-7}).point);
      CHECK(!ends.back().is_replayed);
      CHECK(ends.back().f == near(ends[0].f, 1e-11, 1));
      CHECK((ends.back().x - ends[0].x).norm() < 1e-5);
      merged += contains(replay.summary(), "both outcomes") ? 1 : 0;
      taken_back += contains(replay.summary(), "disagreed") ? 1 : 0;
    }
  }
  CHECK(merged > 100);
  CHECK(taken_back > 0);
}

TEST_CASE("a number that the model reads with value() is computed again, and passes on no derivative") {
  const dvector counts("{1,0,4,2,7,3}");
  const std::vector<Function> traceable{
      [](const dvar_vector& x) { return value(exp(x(1))) * norm2(x); },
      [](const dvar_vector& x) { return value(sin(x)) * exp(x) + sum(elem_div(x, value(2.0 + square(x)))); },
      [](const dvar_vector& x) { return log_normal_density(value(x(1)), x(2), 1.0 + square(x(3))); },
      [&](const dvar_vector& x) { return dnbinom(counts, exp(x), value(1.0 + square(x(4)))); },
      [](const dvar_vector& x) {
        dvar_vector v = exp(x);
        v(3) = value(x(2));
        return square(sum(log(1.0 + square(v))));
      },
      [](const dvar_vector& x) {  // Which element is the largest changes, but the result does not depend on that.
        const double largest = max(value(x));
        return log(sum(exp(x - largest))) + largest;
      },
      [](const dvar_vector& x) {
        dvariable total;
        for (int i = 1; i <= 40; ++i) total += square(x(1) - 0.1 * i) / value(exp(x(2) * (0.01 * i)));
        return total;
      }};
  for (std::size_t i = 0; i < traceable.size(); ++i) {
    CAPTURE(i);
    CHECK(replays_on_a_walk(traceable[i], 1) >= 10);
  }
  CHECK(replays_on_a_walk([](const dvar_vector& x) { return std::sin(value(x(1))) * norm2(x); }, 1) == 0);
  CHECK(replays_on_a_walk([](const dvar_vector& x) { return norm2(outer_prod(value(x), x)); }, 1) == 0);
}
