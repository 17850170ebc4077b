#include "admb/objective/objective.hpp"

#include <fmt/format.h>

#include "admb/base/never_destroyed.hpp"
#include "admb/objective/costs.hpp"
#include "admb/tape/domain_fault.hpp"
#include "admb/tape/tape.hpp"

namespace admb {

Cell Objective::run() {
  has_run_ = true;
  DomainFaults faults;
  const LineScope line;
  handed_out_ = inputs_;  // The tape may give these other slots.
  const Cell result = recorder_(handed_out_);
  fault_ = faults.first;
  return result;
}

void Objective::forget_recording() {
  tape.rewind();
  tape.pause(true);
}

double Objective::value(const Vector& x) {
  if (!is_recorded()) return computed_->value(x);
  forget_recording();
  inputs_.clear();
  for (const double each : x) inputs_.push_back({each, 0});
  return run().value;
}

Cell Objective::record(const Vector& x) {
  tape.rewind();
  inputs_.clear();
  for (const double each : x) inputs_.push_back(tape.input(each));
  output_ = run();
  tape.pause(false);
  recording_time_ = admb::recording_time(tape);
  return output_;
}

Vector Objective::gradient_of(Cell output) const {
  tape.differentiate(output);
  Vector gradient(inputs_.size());
  for (Eigen::Index i = 0; i < gradient.size(); ++i) gradient[i] = tape.adjoint(inputs_[i]);
  return gradient;
}

Point Objective::evaluate(const Vector& x) {
  if (!is_recorded()) return computed_->evaluate(x);
  const Cell result = record(x);
  return {x, result.value, gradient_of(result)};
}

Error Objective::explain(const Point& point) {
  if (!is_recorded()) return computed_->explain(point.x);
  const Cell result = record(point.x);
  if (fault_) return *fault_;
  const bool value_is_finite = std::isfinite(result.value);
  if (value_is_finite) tape.differentiate(result);
  const Index slot = value_is_finite ? tape.last_with_infinite_slope() : tape.first_non_finite(result);
  const double value = slot == 0 || value_is_finite ? result.value : tape.values()[slot];

  thread_local auto& place = never_destroyed<std::string>();
  place.clear();
  if (slot != 0) {
    tape.set_alarm(slot, [] { place = template_location(); });
    record(point.x);
    tape.set_alarm(0, nullptr);
  }
  if (value_is_finite) {
    return {place, fmt::format("the gradient is not finite{}",
                               place.empty() ? "" : "; this line has an infinite slope, as sqrt(0) has")};
  }
  const auto word = [](double x) { return std::isnan(x) ? "not a number (NaN)" : "infinite"; };
  return {place,
          fmt::format("the objective is {}{}", word(result.value),
                      place.empty() ? "" : fmt::format("; the first value to be {} arises in this line", word(value)))};
}

}  // namespace admb
