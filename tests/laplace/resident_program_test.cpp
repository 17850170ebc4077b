// The reference is the same Laplace approximation on the CPU, which laplace_test.cpp sets against the tape's Hessian.
#include "admb/laplace/resident/resident_program.hpp"

#include "admb/device/profile.hpp"
#include "admb/objective/directions.hpp"
#include "admb/tape/effects.hpp"
#include "contrib.h"
#include "tests/laplace/joint_models.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/random_program.hpp"

using namespace admb;

namespace {

constexpr int effect_count = 301;

/// Has each kind of operand that a device must tell apart: overlapping runs, a gather, shared values in runs too short
/// for a launch, jets, sums, and short work of the host between long work of the device.
dvariable tangled(const dvariable& a, const dvariable& b, const dvar_vector& u) {
  constexpr int rows_a_group = 13;
  const dvector counts = counts_of(effect_count * rows_a_group);
  const dvariable level = log(1.0 + sum(exp(0.001 * a * counts)) / counts.size());
  dvariable total = norm2(u);
  for (int g = 2; g <= effect_count; ++g) total += b * square(u(g) * u(g - 1)) + 0.1 * square(u(g) - u(1 + g * 7 % 50));
  for (int i = 1; i <= counts.size(); ++i) {
    const dvariable rate = exp(level + (0.2 + 0.01 * (i % 17)) * u(1 + (i - 1) / rows_a_group));
    total -= log_negbinomial_density(counts(i), rate, 1.5 + square(b));
  }
  return total;
}

Point approximated(const Joint& joint) {
  Laplace laplace(model_of(joint, Vector::Zero(effect_count)), {}, false);
  return laplace.evaluate(Vector{{0.4, 0.7}});
}

void check_same_point(const Point& found, const Point& expected) {
  REQUIRE(found.is_finite());
  CHECK(found.f == near(expected.f, 1e-12));
  CHECK(found.gradient.isApprox(expected.gradient, 1e-9));
}

/// Passes all on to a device, until one sweep throws.
struct FailsOnce final : Backend {
  struct Sweeps final : ResidentSweeps {
    Sweeps(std::unique_ptr<ResidentSweeps> real, int& left) : real(std::move(real)), left(left) {}
    Traffic forward(std::size_t segment, std::span<const double> inputs, std::span<double> outputs) override {
      return real->forward(segment, inputs, outputs);
    }
    Traffic reverse(std::size_t segment, std::span<const double> weights, std::span<double> slopes) override {
      if (--left == 0) throw DeviceFault("the stand-in fails");
      return real->reverse(segment, weights, slopes);
    }
    std::unique_ptr<ResidentSweeps> real;
    int& left;
  };

  [[nodiscard]] std::string key() const override { return "stand-in"; }
  [[nodiscard]] std::string description() const override { return "the stand-in"; }
  Traffic evaluate(const Batch& batch) override { return cpu_backend().evaluate(batch); }
  Traffic multiply(const DenseProduct& product) override { return cpu_backend().multiply(product); }
  std::unique_ptr<ResidentRows> load(const RowData& data, Traffic& traffic) override {
    return cpu_backend().load(data, traffic);
  }
  std::unique_ptr<ResidentSweeps> hold_sweeps(const SweepProgram& program, Traffic& traffic) override {
    return std::make_unique<Sweeps>(available_backends().back()->hold_sweeps(program, traffic), reverses_left);
  }

  int reverses_left = 0;
};

}  // namespace

TEST_CASE("random programs on a device have their recording's gradient" * doctest::test_suite("oclgrind")) {
  constexpr int parameters = 2;
  constexpr int effects = RandomProgram::inputs - parameters;
  for (unsigned seed = 1; seed <= 2; ++seed) {
    CAPTURE(seed);
    Objective objective = objective_from(RandomProgram(seed, {}));
    const Vector x = 0.5 * random_direction(RandomProgram::inputs, seed);
    const EffectTracker tracker(parameters, effects);
    const Point expected = objective.evaluate(x);
    Graph graph(tape, x.size(), objective.output(), std::vector<bool>(tape.entries().size()), {.shows_sparsity = true});
    const Ref total = graph.operands(graph.root).back();
    gather_sums(graph);
    Algebra algebra(graph, parameters, false);
    const std::vector<Scaled> outputs{algebra.scaled(total)};

    const Using use({available_backends().back()});
    // With the first, short runs follow their operands to the device. With the second they stay on the host.
    ResidentProgram program(algebra, {&outputs, 1}, {seed % 2 == 1 ? 2U : 8U, 1});
    profile::start();
    program.set_parameters(x.head(parameters));
    program.set_effects(x.tail(effects));
    CHECK(program.compute(0)[0] == near(expected.f, use.tolerance, 1));
    for (int sweep = 0; sweep < 2; ++sweep) {  // The first must leave no adjoint behind.
      program.seed(0, Vector::Ones(1));
      const Vector in_effects = program.effect_slopes(0);
      const Vector gradient = (Vector(x.size()) << program.parameter_slopes(), in_effects).finished();
      CHECK(gradient.isApprox(expected.gradient, use.tolerance));
    }
    CHECK((profile::traffic().launches > 0 || available_backends().size() == 1));
    profile::stop();
  }
}

TEST_CASE("a device finds the same Laplace approximation as the CPU") {
  if (available_backends().back() == &cpu_backend()) return;
  const Point expected = approximated(tangled);
  const Using use({available_backends().back()});
  profile::start();
  check_same_point(approximated(tangled), expected);
  CHECK_CONTAINS(profile::table(), "sweep of the random effects");
  profile::stop();
}

TEST_CASE("the host takes over the adjoints of a device that fails in any reverse sweep") {
  if (available_backends().back() == &cpu_backend()) return;
  const Point expected = approximated(tangled);
  int failures = 0;
  for (FailsOnce device; device.reverses_left == 0;) {
    const Warnings warnings;
    device.reverses_left = ++failures;
    dispatch::use({&device});
    check_same_point(approximated(tangled), expected);
    dispatch::use({});
  }
  CHECK(failures > 5);
}
