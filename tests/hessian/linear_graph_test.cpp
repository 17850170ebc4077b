#include "admb/hessian/linear_graph.hpp"

#include <doctest/doctest.h>

#include "admb/base/matrix.hpp"
#include "admb/hessian/needed_slots.hpp"
#include "tests/support/random_program.hpp"

namespace {

using admb::Cell;
using admb::tape;

dvar_vector recorded_inputs() {
  tape.rewind();
  dvar_vector x(1, RandomProgram::inputs);
  for (int i = 1; i <= RandomProgram::inputs; ++i) x(i).cell() = tape.input(0.1 + 0.2 * i);
  return x;
}

}  // namespace

TEST_CASE("the Jacobian of a few results of a long tape is that of reverse sweeps") {
  // What one graph leaves in work memory must not reach the next.
  const admb::KeepingWorkMemory keeping;
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    const dvar_vector x = recorded_inputs();
    std::vector<Cell> outputs{x(2).cell(), dvariable(1.0).cell()};
    dvariable total = 0;
    for (unsigned part = 0; part < 6; ++part) {
      const dvariable result = RandomProgram(6 * seed + part, {.compares = true})(x);
      if (part % 2 == 0) continue;
      total += result * result;
      outputs.insert(outputs.end(), {result.cell(), total.cell()});
    }
    admb::Matrix jacobian(outputs.size(), RandomProgram::inputs);
    admb::LinearGraph::for_jacobian(tape, RandomProgram::inputs, outputs).value().jacobian(jacobian.data());
    for (Eigen::Index i = 0; i < jacobian.rows(); ++i) {
      tape.differentiate(outputs[i]);
      // The two add the same terms in another order.
      CHECK(jacobian.row(i).isApprox(Eigen::RowVectorXd::Map(tape.adjoints() + 1, RandomProgram::inputs), 1e-11));
    }
  }
}

TEST_CASE("one element of a vector needs only the elements that it came from") {
  const dvar_vector x = recorded_inputs();
  const dvar_vector roots = sqrt(x);
  const dvariable unused = sum(roots);
  const std::array outputs{exp(roots)(2).cell()};
  const admb::NeededSlots needed(tape, tape.entries(), RandomProgram::inputs, outputs);
  CHECK(needed.has(tape.position(roots(2).cell())));
  CHECK(!needed.has(tape.position(roots(3).cell())));
  CHECK(!needed.has(tape.position(unused.cell())));
}

TEST_CASE("work memory that is given back goes to the next to need it, and to only one") {
  const admb::KeepingWorkMemory keeping;
  constexpr std::size_t size = 1 << 20;
  const auto address_of = [](const admb::WorkVector<double>& v) { return reinterpret_cast<std::uintptr_t>(v.data()); };
  const std::uintptr_t first = address_of(admb::WorkVector<double>(size));
  const admb::WorkVector<double> again(size - 5, 2.0);
  CHECK(address_of(again) == first);
  CHECK(again.back() == 2);
  CHECK(address_of(admb::WorkVector<double>(size)) != first);
}
