#include "admb/output/json.hpp"

namespace admb {
namespace {

Json values_by_name(const std::vector<Quantity>& quantities) {
  nlohmann::json values = nlohmann::json::object();  // An ordered one would take quadratic time.
  for (const Quantity& each : quantities) values[each.name] = each.value;
  return values;
}

Json grid_profile_json(const GridProfile& profile) {
  const auto point_json = [](const GridPoint& point) {
    return Json{{"value", point.value},
                {"objective", point.objective},
                {"max_gradient", point.steepest},
                {"converged", point.has_converged},
                {"parts", values_by_name(point.parts)}};
  };
  return {{"name", profile.name}, {"estimate", profile.estimate}, {"points", list_of(profile.points, point_json)}};
}

Json run_json(const ComparedRun& run) {
  const FitOutcome fit = run.outcome.value_or(FitOutcome());
  return {{"name", run.name},
          {"flags", run.flags},
          {"status", status_of(run.outcome)},
          {"parameters", run.outcome ? Json(fit.parameters.size()) : Json()},
          {"objective", fit.objective},
          {"max_gradient", fit.steepest},
          {"message", run.failure},
          {"tracked", list_of(run.tracked, quantity_json)}};
}

Json retrospective_json(const Retrospective& retrospective) {
  const auto series_json = [](const MohnsRho& each) {
    return Json{{"name", each.name},
                {"peels", each.numbers},
                {"rho", each.rho},
                {"year_index", each.year_index + 1},
                {"years", each.years}};
  };
  return {{"runs", list_of(retrospective.runs, run_json)}, {"series", list_of(retrospective.series, series_json)}};
}

Json coverage_json(const LineCoverage& line) {
  return {{"line", line.line}, {"data", line.data}, {"density", line.density}, {"not_covered", line.obstacle}};
}

Json residuals_json(const Residuals& residuals) {
  return list_of(residuals.lines, [&](const LineCoverage& line) {
    constexpr std::size_t most_drawn = 5000;
    const ResidualSummary summary = summary_of_line(residuals.values, line.line);
    std::vector<Residual> drawn;
    const std::size_t count = std::min(summary.count, most_drawn);
    drawn.reserve(count);
    for (std::size_t i = 0; i < count; ++i) drawn.push_back(summary.values[i * summary.count / count]);
    Json json = coverage_json(line);
    json.update(
        {{"mean", summary.mean},
         {"sd", summary.deviation},
         {"call", list_of(drawn, std::mem_fn(&Residual::call))},
         {"index", list_of(drawn, std::mem_fn(&Residual::index))},
         {"residual", list_of(drawn, [](const Residual& each) { return std::round(1e4 * each.residual) / 1e4; })}});
    return json;
  });
}

Json self_test_json(const SelfTest& test) {
  const auto recovery_json = [](const Recovery& each) {
    return Json{{"name", each.name},    {"runs", each.runs},     {"truth", each.truth},      {"bias", each.bias},
                {"sd", each.deviation}, {"mean_se", each.error}, {"coverage", each.coverage}};
  };
  return {{"runs", test.runs},
          {"failed", test.failed},
          {"not_converged", test.unconverged},
          {"lines", list_of(test.lines, coverage_json)},
          {"quantities", list_of(test.quantities, recovery_json)}};
}

}  // namespace

Json review_json(const Review& review) {
  return {{"tracked", list_of(review.tracked, quantity_json)},
          {"profiles", list_of(review.profiles, grid_profile_json)},
          {"scenarios", list_of(review.scenarios, run_json)},
          {"retrospective", review.retrospective ? retrospective_json(*review.retrospective) : Json()},
          {"residuals", review.residuals ? residuals_json(*review.residuals) : Json()},
          {"simulation", review.self_test ? self_test_json(*review.self_test) : Json()}};
}

}  // namespace admb
