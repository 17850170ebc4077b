#include "admb/model/autodif.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "admb/optimise/quasi_newton.hpp"
#include "admb/tape/tape.hpp"

using admb::tape;

namespace {

grad_stack the_stack;
thread_local std::vector<admb::Cell> inputs;
thread_local bool derivatives_wanted = true;

}  // namespace

grad_stack* const gradient_structure::GRAD_STACK1 = &the_stack;

void gradient_structure::set_NO_DERIVATIVES() {
  derivatives_wanted = false;
  tape.pause(true);
}

void gradient_structure::set_YES_DERIVATIVES() {
  derivatives_wanted = true;
  tape.pause(false);
}

void admb::start_recording(const independent_variables& values, Storage& variables) {
  tape.rewind();
  tape.pause(!derivatives_wanted);
  inputs.clear();
  for (const double each : values) inputs.push_back(tape.input(each));
  variables.allocate_like(Kind::variable, values);
  std::ranges::copy(inputs, variables.run<Cell>());
}

double gradcalc(int count, const dvector& gradient, const prevariable& f) {
  if (count > std::ssize(inputs) || count > gradient.size()) {
    throw admb::Error(
        fmt::format("gradcalc was asked for {} derivatives, but there are {} independent variables and room for {}",
                    count, inputs.size(), gradient.size()));
  }
  if (count > 0) tape.differentiate(f.cell());
  for (int i = 0; i < count; ++i) gradient.begin()[i] = tape.adjoint(inputs[i]);
  tape.rewind();
  tape.pause(true);
  return value(f);
}

double gradcalc(int count, const dvector& gradient) {
  const bool has_result = tape.is_recording() && tape.slot_count() > 1;
  return gradcalc(count, gradient,
                  has_result ? dvariable(tape.cell(static_cast<admb::Index>(tape.slot_count() - 1))) : dvariable());
}

struct fmm::State : admb::QuasiNewton {
  using QuasiNewton::QuasiNewton;
};

fmm::fmm(int /*count*/, int memory) : memory_(memory) {}

void fmm::fmin(const double& f, const dvector& x, const dvector& gradient) {
  if (ireturn <= 0) {
    state_.reset();
    ifn = itn = iexit = 0;
    ireturn = 1;
    return;
  }
  ++ifn;
  auto place = admb::Vector::Map(x.begin(), x.size());
  auto slopes = admb::Vector::Map(gradient.begin(), gradient.size());
  const admb::Point point{place, f, slopes};
  if (!state_ && !point.is_finite())
    throw admb::Error("fmm: the objective or its gradient is not finite at the starting values");
  const bool moved = !state_ || state_->report(point);
  if (!state_) state_ = std::make_shared<State>(point, memory_);
  const admb::Point& best = state_->best();
  itn = state_->iterations();
  gmax = best.steepest();
  ihang = state_->is_stuck() && gmax > crit ? 1 : 0;
  iexit = gmax <= crit ? 1 : ihang != 0 ? 2 : ifn >= maxfn ? 3 : 0;
  if (iprint > 0 && (iexit != 0 || (moved && itn % iprint == 0))) {
    std::cout << fmt::format(
        "iteration {}; function evaluation {}; function value {:.7e}; maximum gradient component {:.4e}\n", itn, ifn,
        best.f, gmax);
  }
  if (iexit == 0) {
    place = state_->trial();
    return;
  }
  const_cast<double&>(f) = best.f;
  place = best.x;
  slopes = best.gradient;
  ireturn = -1;
}
