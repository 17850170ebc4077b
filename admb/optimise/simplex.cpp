#include "admb/optimise/simplex.hpp"

#include <algorithm>

#include "admb/base/interruption.hpp"
#include "admb/optimise/line_search.hpp"

namespace admb {

Vector simplex_minimum(Objective& objective, const Vector& start, int most_evaluations) {
  int evaluations = 0;
  const auto vertex = [&](const Vector& x) {
    ++evaluations;
    const double f = objective.value(x);
    return Point{x, std::isfinite(f) ? f : HUGE_VAL, {}};
  };
  const Eigen::Index n = start.size();
  std::vector<Point> vertices{vertex(start)};
  for (Eigen::Index i = 0; i < n; ++i)
    vertices.push_back(vertex(start + 0.1 * std::max(1.0, std::fabs(start[i])) * Vector::Unit(n, i)));

  while (true) {
    std::ranges::sort(vertices, {}, &Point::f);
    const Point& best = vertices.front();
    Point& worst = vertices.back();
    if (evaluations >= most_evaluations || Interruption::has_come() || worst.f - best.f <= LineSearch::noise(best.f))
      return best.x;
    Vector centre = Vector::Zero(n);
    for (Eigen::Index i = 0; i < n; ++i) centre += vertices[i].x / static_cast<double>(n);
    const auto beyond = [&](double share) { return vertex(centre + share * (centre - worst.x)); };

    const Point reflected = beyond(1);
    if (reflected.f < vertices[n - 1].f) {
      worst = reflected.f < best.f ? std::ranges::min(reflected, beyond(2), {}, &Point::f) : reflected;
    } else if (const Point contracted = beyond(reflected.f < worst.f ? 0.5 : -0.5);
               contracted.f < std::min(reflected.f, worst.f)) {
      worst = contracted;
    } else {
      for (Eigen::Index i = 1; i <= n; ++i) vertices[i] = vertex((vertices[i].x + best.x) / 2);
    }
  }
}

}  // namespace admb
