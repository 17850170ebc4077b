#include "admb/review/residuals.hpp"

#include <algorithm>
#include <map>

namespace admb {

ResidualSummary summary_of_line(std::span<const Residual> residuals, int line) {
  const auto first = std::ranges::lower_bound(residuals, line, {}, &Residual::line);
  const std::span<const Residual> own(first, std::ranges::upper_bound(residuals, line, {}, &Residual::line));
  if (own.size() < 2) return {own, own.size()};
  const Vector values = Vector::NullaryExpr(std::ssize(own), [&](Eigen::Index i) { return own[i].residual; });
  const double mean = values.mean();
  return {own, own.size(), mean,
          std::sqrt((values.array() - mean).square().sum() / static_cast<double>(own.size() - 1))};
}

Residuals quantile_residuals(Problem& problem, const Estimate& estimate, int seed) {
  RandomStream random(seed);
  EffectDraws(problem, estimate).draw(random);
  ObservedData data = observe_data(problem, estimate.point().x);
  problem.return_to(estimate);

  Residuals found{.lines = std::move(data.lines)};
  std::map<int, std::size_t> calls_by_line;
  for (const Observation& seen : data.observations) {
    const std::size_t call = ++calls_by_line[seen.line];
    const std::vector<double> expected = seen.expected();
    const std::vector<double> residuals = seen.quantile_residuals(random);
    for (std::size_t i = 0; i < residuals.size(); ++i) {
      if (!seen.counts[i]) continue;
      found.values.push_back({seen.line, seen.first + i + 1, call, seen.first_index + static_cast<int>(i), seen.data[i],
                              expected[i], residuals[i]});
    }
  }
  std::ranges::stable_sort(found.values, {}, &Residual::line);
  return found;
}

}  // namespace admb
