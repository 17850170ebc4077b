#include "admb/analysis/integration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "admb/model/active_set.hpp"
#include "admb/model/procedure.hpp"

namespace admb {
namespace {

Quadrature quadrature_of(const QuadratureOptions& asked) {
  if (asked.hermite_points > QuadratureOptions::most_hermite_points)
    throw Error("", fmt::format("-gh takes at most {} points", QuadratureOptions::most_hermite_points));
  const dvector nodes(1, asked.hermite_points);
  const dvector weights(1, asked.hermite_points);
  gauss_hermite(nodes, weights);
  return {std::numbers::sqrt2 * Vector::Map(nodes.begin(), nodes.size()),
          std::numbers::inv_sqrtpi * Vector::Map(weights.begin(), weights.size()), asked.importance_samples,
          asked.importance_seed, asked.balances_samples};
}

}  // namespace

JointModel joint_model(function_minimizer& model, Eigen::Index parameters) {
  std::vector<Cell*> cells;
  std::vector<double> start;
  std::vector<double> low;
  std::vector<double> high;
  bool has_bounds = false;
  for (const auto& [effects, own_cells] : parts_that_are(Roles::Use::integrated)) {
    std::ranges::copy(own_cells, std::back_inserter(cells));
    has_bounds = has_bounds || effects->is_bounded();
    low.resize(cells.size(), effects->is_bounded() ? effects->minb : -HUGE_VAL);
    high.resize(cells.size(), effects->is_bounded() ? effects->maxb : HUGE_VAL);
    const double margin = effects->is_bounded() ? 1e-3 * (effects->maxb - effects->minb) : 0;
    while (start.size() < cells.size()) {
      const double given = cells[start.size()]->value;
      start.push_back(given <= low.back() ? low.back() + margin : given >= high.back() ? high.back() - margin : given);
    }
  }
  const auto as_vector = [](const std::vector<double>& values) {
    return Vector(Vector::Map(values.data(), std::ssize(values)));
  };

  JointModel joint{.parameters = parameters, .start = as_vector(start), .call_weights = as_vector(call_weights())};
  if (has_bounds) joint.bounds = {as_vector(low), as_vector(high)};
  joint.record = [&model, cells = std::move(cells), parameters](std::span<Cell> inputs, std::vector<Cell>* call_ends) {
    for (std::size_t i = 0; i < cells.size(); ++i) *cells[i] = inputs[parameters + i];
    SeparableCall::ends = call_ends;
    const Cell result = run_procedure(model, inputs.first(parameters));
    SeparableCall::ends = nullptr;
    return result;
  };
  joint.name = [](Eigen::Index i) { return ActiveSet::elements_that_are(Roles::Use::integrated)[i].name; };
  return joint;
}

Integration::Integration(function_minimizer& model, const QuadratureOptions& quadrature, ReplayMode replay,
                         std::function<dvariable()> term)
    : Laplace(joint_model(model, initial_params::nvarcalc()), quadrature_of(quadrature), replay == ReplayMode::never),
      term_(std::move(term)) {}

std::unique_ptr<Integration> Integration::of(function_minimizer& model, const QuadratureOptions& quadrature,
                                             ReplayMode replay, std::function<dvariable()> term) {
  return parts_that_are(Roles::Use::integrated).empty()
             ? nullptr
             : std::make_unique<Integration>(model, quadrature, replay, std::move(term));
}

double Integration::value(const Vector& x) {
  const double penalty = initial_params::reset(to_dvector(x)).cell().value;
  const double result = Laplace::value(x);
  *objective_function_value::pobjfun = result - penalty;
  return term_ ? result + ::value(term_()) : result;
}

Point Integration::evaluate(const Vector& x) {
  Point point = Laplace::evaluate(x);
  if (!term_ || !point.is_finite()) return point;
  const Point added = at_mode(x, [&] { return term_().cell(); });
  return {x, point.f + added.f, point.gradient + added.gradient};
}

}  // namespace admb
