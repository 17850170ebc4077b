#include "admb/model/autodif.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "admb/arrays/array_io.hpp"
#include "admb/base/never_destroyed.hpp"
#include "admb/optimise/quasi_newton.hpp"
#include "admb/tape/tape.hpp"

using admb::tape;

namespace {

gradient_structure the_structure;
grad_stack the_stack;
DF_FILE the_saved_values;
thread_local auto& jacobian_results = admb::never_destroyed<std::vector<admb::Cell>>();
thread_local auto& inputs = admb::never_destroyed<std::vector<admb::Cell>>();
thread_local bool derivatives_wanted = true;

void require_inputs(const char* function, int count, int room) {
  if (count <= std::ssize(inputs) && count <= room) return;
  throw admb::Error(
      fmt::format("{} was asked for {} derivatives, but there are {} independent variables and room for {}", function,
                  count, inputs.size(), room));
}

void find_gradient(int count, const dvector& gradient, admb::Cell result) {
  if (count > 0) tape.differentiate(result);
  for (int i = 0; i < count; ++i) gradient.begin()[i] = tape.adjoint(inputs[i]);
}

dmatrix whole_jacobian(int count) {
  dmatrix jacobian(1, jacobian_results.size(), 1, count);
  jacobcalc(count, jacobian);
  return jacobian;
}

template <class Function>
double drive(fmm& minimiser, const dvector& x, const Function& function) {
  independent_variables place;
  place.shallow_copy(x);
  const dvector gradient(x.indexmin(), x.indexmax());
  double f = 0;
  for (minimiser.fmin(f, x, gradient); minimiser.ireturn > 0; minimiser.fmin(f, x, gradient)) {
    f = function(dvar_vector(place));
    gradcalc(x.size(), gradient);
  }
  return f;
}

}  // namespace

gradient_structure* const gradient_structure::_instance = &the_structure;
DF_FILE* const gradient_structure::fp = &the_saved_values;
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
  jacobian_results.clear();
  for (const double each : values) inputs.push_back(tape.input(each));
  variables.allocate_like(Kind::variable, values);
  std::ranges::copy(inputs, variables.run<Cell>());
}

double gradcalc(int count, const dvector& gradient, const prevariable& f) {
  require_inputs("gradcalc", count, gradient.size());
  find_gradient(count, gradient, f.cell());
  reset_gradient_stack();
  return value(f);
}

double gradcalc(int count, const dvector& gradient) {
  const bool has_result = tape.is_recording() && tape.slot_count() > 1;
  return gradcalc(count, gradient,
                  has_result ? dvariable(tape.cell(static_cast<admb::Index>(tape.slot_count() - 1))) : dvariable());
}

void reset_gradient_stack() {
  jacobian_results.clear();
  tape.rewind();
  tape.pause(true);
}

const prevariable& operator<<(const prevariable& result, const prevariable& expression) {
  result.cell() = expression.cell();
  jacobian_results.push_back(result.cell());
  return result;  // NOLINT(bugprone-return-const-ref-from-parameter): ADMB's signature.
}

void jacobcalc(int count, const dmatrix& jacobian) {
  if (jacobian.rowsize() < std::ssize(jacobian_results)) {
    throw admb::Error(fmt::format("jacobcalc has room for {} rows, but {} results were marked with <<",
                                  jacobian.rowsize(), jacobian_results.size()));
  }
  for (std::size_t i = 0; i < jacobian_results.size(); ++i) {
    require_inputs("jacobcalc", count, jacobian.begin()[i].size());
    find_gradient(count, jacobian.begin()[i], jacobian_results[i]);
  }
  reset_gradient_stack();
}

void jacobcalc(int count, const std::ofstream& out) {
  const_cast<std::ofstream&>(out) << whole_jacobian(count) << '\n';
}

void jacobcalc(int count, const uostream& out) { const_cast<uostream&>(out) << whole_jacobian(count); }

void derch(const double& f, const dvector& x, const dvector& gradient, int count, const int& state) {
  enum State { finished = -1, starting = 3, above = 4, below = 5 };
  constexpr double relative_step = 1e-6;
  // The check goes on from call to call.
  static int i = 0;
  static double centre = 0;
  static double f_above = 0;
  static double slope_above = 0;
  int& next = const_cast<int&>(state);
  const auto step = [] { return relative_step * std::max(1.0, std::fabs(centre)); };
  if (state == above) {
    f_above = f;
    slope_above = gradient(i);
    x(i) = centre - step();
    next = below;
    return;
  }
  if (state == below) {
    std::cout << fmt::format("variable {}: value {:.7e}; derivative {:.7e}; central difference {:.7e}\n", i, centre,
                             (slope_above + gradient(i)) / 2, (f_above - f) / (2 * step()));
    x(i) = centre;
  }
  i = state == starting ? x.indexmin() : i + 1;
  next = i < x.indexmin() + count ? above : finished;
  if (next == finished) return;
  centre = x(i);
  x(i) = centre + step();
}

fmm_control::fmm_control(const ivector& settings)
    : maxfn(settings(1)),
      iprint(settings(2)),
      crit(std::pow(10.0, -settings(3))),
      imax(settings(4)),
      scroll_flag(settings(5)) {}

void fmm_control::writeon(const std::ostream& out) const {
  const_cast<std::ostream&>(out) << fmt::format(
      "maxfn = {}\niprint = {}\ncrit = {}\nifn = {}\niexit = {}\nihang = {}\nireturn = {}\n", maxfn, iprint, crit, ifn,
      iexit, ihang, ireturn);
}

std::ostream& operator<<(std::ostream& out, const fmm_control& control) {
  control.writeon(out);
  return out;
}

struct fmm::State : admb::QuasiNewton {
  using QuasiNewton::QuasiNewton;
};

fmm::fmm(int /*count*/, int memory) : memory_(memory) {}

double fmm::minimize(const dvector& x, double (*function)(const dvar_vector&)) { return drive(*this, x, function); }

double fmm::minimize(const dvector& x, const dvector& data, double (*function)(const dvar_vector&, const dvector&)) {
  return drive(*this, x, [&](const dvar_vector& variables) { return function(variables, data); });
}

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
  maxfn_flag = iexit == 3 ? 1 : 0;
  fbest = best.f;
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
