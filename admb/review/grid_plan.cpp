// Which points a profile has, and how they are shared out.
#include <fmt/format.h>

#include <algorithm>

#include "admb/math/eigen_bridge.hpp"
#include "admb/model/roles/assign.hpp"
#include "admb/review/grid_profile.hpp"

namespace admb {
namespace {

/// So that 0.1 + 2 * 0.1 is written as 0.3.
double without_rounding_error(double value, double step) {
  const double digits = std::pow(10, 6 - std::floor(std::log10(std::fabs(step))));
  return std::fabs(value * digits) < 1e15 ? std::round(value * digits) / digits + 0.0 : value;
}

std::vector<double> grid_of(const Selector& selector) {
  std::vector<double> numbers;
  const std::string& setting = *selector.setting;
  for (std::size_t start = 0; start <= setting.size();) {
    const std::size_t end = std::min(setting.find(':', start), setting.size());
    numbers.push_back(selector.number_in(std::string_view(setting).substr(start, end - start)));
    start = end + 1;
  }
  if (numbers.size() != 3 || numbers[2] == 0) throw selector.error("a grid is FROM:TO:STEP, as in 0.1:0.3:0.05");
  const double step = std::copysign(numbers[2], numbers[1] - numbers[0]);
  const double steps = std::floor((numbers[1] - numbers[0]) / step + 1e-6);
  if (steps == 0 && numbers[0] != numbers[1])
    throw selector.error("the step is longer than the grid; it is a length, not a number of points");
  if (!(steps < GridRequest::most_points))
    throw selector.error(fmt::format("that is more than {} points", GridRequest::most_points));
  std::vector<double> values;
  for (int i = 0; i <= steps; ++i) values.push_back(without_rounding_error(numbers[0] + i * step, step));
  std::ranges::sort(values);
  return values;
}

void require_free_to_move(const Selector& selector, const std::vector<double>& values) {
  for (const Roles::Place element : selected_elements(selector)) {
    const initial_params& parameter = *element.parameter;
    if (roles().assignment_of(element).fixed_at) throw selector.error(name_of(element) + " is held by -fix");
    if (roles().phase_of(element) < 0)
      throw selector.error(fmt::format("{} is fixed\nhint: add -free {}", name_of(element), selector.text));
    if (parameter.is_bounded() && !values.empty() &&
        (values.front() < parameter.minb || values.back() > parameter.maxb))
      throw selector.error(fmt::format("the grid goes beyond the bounds of {}, {} and {}", parameter.label(),
                                       parameter.minb, parameter.maxb));
  }
}

std::vector<double> grid_around(const Quantity& estimate) {
  constexpr int steps_each_way = 6;
  std::vector<double> values;
  for (int i = -steps_each_way; i <= steps_each_way; ++i) {
    const double value = estimate.value + 0.5 * i * estimate.error;
    values.push_back(std::fmin(std::fmax(value, estimate.low), estimate.high));  // A bound that is NaN is none.
  }
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

}  // namespace

std::vector<GridRequest> grid_requests(const std::vector<Selector>& selectors) {
  constexpr std::size_t points_of_usual_grid = 13;
  std::vector<GridRequest> requests;
  std::size_t points = 0;
  for (const Selector& selector : selectors) {
    const auto [object, places] = select(selector, DeclaredAs::parameter);
    if (object.role == DeclaredAs::data || object.role == DeclaredAs::objective)
      throw selector.error("name a parameter, or a variable that is computed from the parameters");
    const std::vector<double> values = selector.setting ? grid_of(selector) : std::vector<double>();
    if (object.role == DeclaredAs::parameter) require_free_to_move(selector, values);
    if (values.empty() && object.role != DeclaredAs::parameter && !is_reported(object.name))
      throw selector.error(
          fmt::format("it has no standard error to make a grid from; give {}=FROM:TO:STEP", selector.text));
    points += places.size() * (values.empty() ? points_of_usual_grid : values.size());
    if (points > GridRequest::most_points)
      throw selector.error(fmt::format("the profiles would have more than {} points in all", GridRequest::most_points));
    const std::vector<std::string> names = element_names(object.name, object.value);
    for (const std::size_t place : places) requests.push_back({in_r_notation(names[place]), values});
  }
  return requests;
}

std::optional<GridProfile> plan_profile(Problem& problem, const Findings& found, const GridRequest& request) {
  constexpr std::size_t most_in_segment =
      5;  // Shorter ones use more cores, but more of them start far from a solution.
  Quantity estimate = track_estimate(problem, found, Tracker(parse_selectors("-lprof", request.name), false)).at(0);
  const auto parameter = std::ranges::find(found.parameters(), request.name, &Quantity::name);
  if (parameter != found.parameters().end()) estimate = *parameter;
  if (request.values.empty() && !(estimate.error > 0)) {
    warn(
        fmt::format("{0} has no standard error to make a grid from, so it has no profile; give -lprof {0}=FROM:TO:STEP",
                    request.name));
    return std::nullopt;
  }
  const std::vector<double> values = request.values.empty() ? grid_around(estimate) : request.values;

  ProfileSegment shared{.name = request.name};
  const double step = values.size() > 1 ? values[1] - values[0] : std::fabs(values[0] - estimate.value);
  shared.scale = estimate.error > 0 ? estimate.error : step > 0 ? step : 1;
  if (parameter != found.parameters().end() && found.has_errors() &&
      found.uncertainty->verdict == Uncertainty::Verdict::positive) {
    const Eigen::Index i = parameter - found.parameters().begin();
    const Matrix& covariance = found.uncertainty->covariance->matrix;
    shared.direction = covariance.col(i) / covariance(i, i);
    shared.hessian = to_eigen(problem.model().get_hessian());
  }

  GridProfile profile{request.name, estimate.value};
  const auto first_above = std::ranges::lower_bound(values, estimate.value);
  const std::vector<double> below(std::make_reverse_iterator(first_above), values.rend()),
      above(first_above, values.end());
  for (const std::vector<double>* side : {&below, &above}) {
    for (std::size_t i = 0; i < side->size(); ++i) {
      if (i % most_in_segment == 0) profile.segments.push_back(shared);
      profile.segments.back().values.push_back((*side)[i]);
    }
  }
  return profile;
}

}  // namespace admb
