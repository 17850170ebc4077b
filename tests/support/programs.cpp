#include "tests/support/programs.hpp"

#include "admb/device/dispatch.hpp"
#include "admb/objective/hessian.hpp"
#include "tests/support/helpers.hpp"

namespace admb {

Fingerprint fingerprint_at(Objective& objective, const Vector& x) {
  const Cell output = objective.record(x);
  return {tape, static_cast<std::size_t>(x.size()), output};
}

Program compiled(Objective& objective, const Vector& x, std::size_t least_rows) {
  const std::vector<bool> every_guard(fingerprint_at(objective, x).guards.size(), true);
  return {tape, static_cast<std::size_t>(x.size()), objective.output(), every_guard, least_rows};
}

Point replayed(Program& program, const Vector& x) {
  Point point{x, 0, Vector(x.size())};
  const auto size = static_cast<std::size_t>(x.size());
  point.f = program.run({x.data(), size}, {point.gradient.data(), size});
  return point;
}

bool check_against_recording(Objective& objective, Program& program, const Vector& x, double tolerance) {
  const Point got = replayed(program, x);
  if (!got.is_finite()) return false;
  const Matrix hessian = hessian_of_recording(x.size(), program.tape())->matrix;
  const dispatch::OnCpu on_cpu;
  const Point expected = objective.evaluate(x);
  const Matrix expected_hessian = hessian_of_recording(x.size())->matrix;
  CHECK(got.f == near(expected.f, tolerance, 1));
  CHECK((got.gradient - expected.gradient).norm() <= tolerance * (1 + expected.gradient.norm()));
  CHECK((hessian - expected_hessian).norm() <= 10 * tolerance * (1 + expected_hessian.norm()));
  return true;
}

}  // namespace admb
