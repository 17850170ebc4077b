// As on the tape, an adjoint or a slope of zero passes nothing on, so that an unused result cannot spread a NaN.
#include "admb/laplace/sweeps/step_sweeps.hpp"

#include <algorithm>

namespace admb {
namespace {

using StepKind = EffectSteps::Step::Kind;

/// The sum of weights[link] * by_slot[sources[link]], in two chains of additions that need not wait for each other.
ADMB_INLINE double weighted_sum(const EffectSteps::Step& step, const Index* sources, const double* weights,
                                const double* by_slot) {
  double even = 0;
  double odd = 0;
  Index link = step.first_link;
  for (; link + 1 < step.end_link; link += 2) {
    even += weights[link] * by_slot[sources[link]];
    odd += weights[link + 1] * by_slot[sources[link + 1]];
  }
  if (link < step.end_link) even += weights[link] * by_slot[sources[link]];
  return even + odd;
}

}  // namespace

StepSweeps::StepSweeps(EffectSteps written)
    : EffectSteps(std::move(written)),
      partials(sources.size()),
      seconds(second_count),
      adjoints(values.size()),
      slopes(values.size()),
      tangents(values.size()) {
  for (const Step& step : steps) {
    if (step.is_product()) find_second_partials(operation_at(step), &seconds[step.first_second]);  // They never change.
  }
  constexpr double time_a_step = 5, time_a_link = 1.5, time_a_kernel = 100;
  const auto kernel_steps = static_cast<double>(std::ranges::count(steps, StepKind::kernel, &Step::kind));
  time = time_a_step * static_cast<double>(steps.size()) + time_a_link * static_cast<double>(sources.size()) +
         time_a_kernel * kernel_steps;
}

void StepSweeps::set_fixed(const Vector& fixed_values) {
  for (Eigen::Index i = 0; i < fixed_values.size(); ++i) values[fixed_slots[i]] = fixed_values[i];
  for (std::size_t link = 0; link < partials.size(); ++link) partials[link] = numbers[link] * values[factors[link]];
}

inline OperationAt StepSweeps::operation_at(const Step& step) const {
  return {step.op,
          values[sources[step.first_link]],
          values[sources[step.end_link - 1]],
          values[step.result],
          step.is_live(0),
          step.is_live(1)};
}

double StepSweeps::find_kernel_partials(const Step& step, int order, double* found) const {
  std::array<double, most_kernel_arguments> arguments{};
  for (int i = 0; i < step.arity(); ++i) arguments[i] = values[sources[step.first_link + i]];
  std::array<double, most_coefficients> jet{};
  kernels[step.kernel]->evaluate_one(order, arguments.data(), jet.data());
  std::copy(jet.begin() + JetLayout{order - 1, step.arity()}.size(),
            jet.begin() + JetLayout{order, step.arity()}.size(), found);
  return jet[0];
}

void StepSweeps::forward() {
  has_seconds_ = false;
  double* const value = values.data();
  const Index* const source = sources.data();
  for (const Step& step : steps) {
    double* const own = partials.data() + step.first_link;
    if (step.kind == StepKind::sum) {
      value[step.result] = weighted_sum(step, source, partials.data(), value);
    } else if (step.kind == StepKind::kernel) {
      value[step.result] = find_kernel_partials(step, 1, own);
    } else {
      const double a = value[source[step.first_link]];
      const double b = value[source[step.end_link - 1]];
      const auto compute = [&]<class Rule>(Rule /*type*/) {
        const double result = Rule::value(a, b);
        value[step.result] = result;
        own[0] = step.is_live(0) ? Rule::left(a, b, result) : 0;
        if constexpr (Rule::arity == 2) own[1] = step.is_live(1) ? Rule::right(a, b, result) : 0;
      };
      // The commonest first: that test is predicted better than a jump through a table.
      if (step.op == Op::multiply) {
        compute(rules::Rule<Op::multiply>());
      } else {
        rules::visit(step.op, compute);
      }
    }
  }
}

void StepSweeps::backward() {
  std::ranges::fill(adjoints, 0.0);
  adjoints[objective_slot] = 1;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    const double adjoint = adjoints[step->result];
    if (adjoint == 0) continue;
    for (Index link = step->first_link; link < step->end_link; ++link)
      adjoints[sources[link]] += adjoint * partials[link];
  }
}

void StepSweeps::need_seconds() {
  if (std::exchange(has_seconds_, true)) return;
  for (const Step& step : steps) {
    if (step.kind == StepKind::kernel) find_kernel_partials(step, 2, &seconds[step.first_second]);
    if (step.kind == StepKind::elementary && !step.is_product())
      find_second_partials(operation_at(step), &seconds[step.first_second]);
  }
}

void StepSweeps::find_thirds(const Step& step, double* thirds) const {
  if (step.kind == StepKind::kernel) {
    find_kernel_partials(step, 3, thirds);
  } else {
    find_third_partials(operation_at(step), thirds);
  }
}

void StepSweeps::carry_tangents(bool factors_move) {
  for (const Step& step : steps) {
    double tangent = 0;
    if (step.kind == StepKind::sum) {
      tangent = weighted_sum(step, sources.data(), partials.data(), tangents.data());
      for (Index link = step.first_link; factors_move && link < step.end_link; ++link)
        tangent += numbers[link] * tangents[factors[link]] * values[sources[link]];
    } else {
      for (Index link = step.first_link; link < step.end_link; ++link)
        tangent += rules::times(tangents[sources[link]], partials[link]);
    }
    tangents[step.result] += tangent;
  }
}

template <bool has_tangents, bool factors_move>
void StepSweeps::carry_slopes() {
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    const double slope = std::exchange(slopes[step->result], 0);
    const double adjoint = has_tangents ? adjoints[step->result] : 0;
    if (slope == 0 && adjoint == 0) continue;
    if (step->kind != StepKind::sum) {
      step->with_arity([&]<int arity>() {
        std::array<double, arity> in_partials{};
#pragma GCC unroll 3
        for (int i = 0; i < arity; ++i) {
          const Index link = step->first_link + i;
          slopes[sources[link]] += rules::times(slope, partials[link]);
          in_partials[i] = rules::times(adjoint, tangents[sources[link]]);
        }
        if (has_tangents) pass_through_partials(*step, in_partials);
      });
      continue;
    }
    for (Index link = step->first_link; link < step->end_link; ++link) {
      const Index source = sources[link];
      slopes[source] += slope * partials[link];
      if (factors[link] == slot_of_one) continue;
      slopes[factors[link]] +=
          numbers[link] * (slope * values[source] + (has_tangents ? adjoint * tangents[source] : 0));
      if (factors_move) slopes[source] += adjoint * numbers[link] * tangents[factors[link]];
    }
  }
}

void StepSweeps::take_back(bool has_tangents, bool factors_move) {
  if (!has_tangents) return carry_slopes<false, false>();
  need_seconds();
  carry_tangents(factors_move);
  if (factors_move) {
    carry_slopes<true, true>();
  } else {
    carry_slopes<true, false>();
  }
  std::ranges::fill(tangents, 0.0);
}

}  // namespace admb
