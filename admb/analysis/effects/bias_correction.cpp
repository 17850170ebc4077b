#include "admb/analysis/effects/bias_correction.hpp"

#include "admb/analysis/quantities.hpp"

namespace admb {
namespace {

/// The model with a further parameter for each chosen sdreport value, which multiplies that value in the objective.
JointModel tilted(JointModel model, const std::vector<std::size_t>& chosen) {
  const auto own = static_cast<std::size_t>(model.parameters);
  model.parameters += std::ssize(chosen);
  model.record = [plain = std::move(model.record), own, &chosen](std::span<Cell> inputs, std::vector<Cell>* call_ends) {
    std::vector<Cell> plain_inputs(inputs.begin(), inputs.end());
    plain_inputs.erase(plain_inputs.begin() + static_cast<std::ptrdiff_t>(own),
                       plain_inputs.begin() + static_cast<std::ptrdiff_t>(own + chosen.size()));
    Cell total = plain(plain_inputs, call_ends);
    const std::vector<Cell> values = reported_cells();
    for (std::size_t k = 0; k < chosen.size(); ++k)
      total = apply<Op::add>(total, apply<Op::multiply>(inputs[own + k], values[chosen[k]]));
    return total;
  };
  return model;
}

Vector expectations(const Problem& problem, const Vector& x, const std::vector<std::size_t>& chosen) {
  Laplace laplace(tilted(joint_model(problem.model(), x.size()), chosen), {},
                  problem.options().replay == ReplayMode::never);
  Vector at = Vector::Zero(x.size() + std::ssize(chosen));
  at.head(x.size()) = x;
  const Point point = laplace.evaluate(at);
  if (!point.is_finite()) throw laplace.explain(at);
  return point.gradient.tail(std::ssize(chosen));
}

}  // namespace

std::vector<CorrectedValue> correct_bias(Problem& problem, const Estimate& estimate,
                                         std::span<const Quantity> derived) {
  problem.integrate_effects();
  const Problem::SdPhase in_phase;  // A model may compute the values only then.
  problem.return_to(estimate);
  std::vector<CorrectedValue> values;
  std::vector<std::size_t> chosen;
  for (Quantity& each : reported_quantities()) {
    const bool is_finite =
        std::isfinite(each.value) && (derived.empty() || std::isfinite(derived[values.size()].error));
    if (is_finite) chosen.push_back(values.size());
    values.push_back({std::move(each.name), each.value, is_finite ? each.value : NAN});
  }
  if (problem.integration() == nullptr || chosen.empty()) return values;

  const Vector expected = expectations(problem, estimate.point().x, chosen);
  for (Eigen::Index k = 0; k < expected.size(); ++k) values[chosen[k]].corrected = expected[k];
  problem.return_to(estimate);
  return values;
}

}  // namespace admb
