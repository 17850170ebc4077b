#include <numbers>

#include "admb/contrib/statslib.hpp"
#include "tests/laplace/joint_models.hpp"

using namespace admb;

namespace {

double normal_probability(double low, double high) {
  return (std::erf(high / std::numbers::sqrt2) - std::erf(low / std::numbers::sqrt2)) / 2;
}

void check_integral(const Joint& joint, const Bounds& bounds, const Vector& x, double log_integral) {
  JointModel model = model_of(joint, Vector::Constant(bounds.low.size(), 0.5));
  model.bounds = bounds;
  // The draws' error is a few times their Monte Carlo error. With one near bound and one far, the integrand is as
  // skewed as the logarithm of a gamma variable, and both converge more slowly.
  const double low = std::fabs(bounds.low[0]), high = std::fabs(bounds.high[0]);
  const bool is_skewed = std::min(low, high) < 10 && std::max(low, high) > 10;
  for (const auto& [quadrature, tolerance] :
       {std::pair(hermite(40), is_skewed ? 1e-3 : 1e-5), {{.draws = 2000, .seed = 5}, is_skewed ? 0.1 : 0.04}}) {
    Laplace laplace(model, quadrature, false);
    const Point found = laplace.evaluate(x);
    CHECK(std::fabs(found.f + log_integral) < tolerance);
    check_gradient(laplace, found);
  }
}

}  // namespace

TEST_CASE("a quadrature integrates bounded effects within their bounds") {
  const Joint normal = [](auto& mean, auto& sd, auto& u) { return dnorm(u, mean, sd); };
  // The mode lies inside, or on a bound; and the bounds are near, far, one-sided or absent.
  for (const double mean : {0.3, -1.0}) {
    for (const std::pair<double, double>& bounds :
         {std::pair(0.0, 1.0), {-0.5, 2.0}, {-1e9, 1e9}, {0.0, 1e9}, {-30.0, 0.7}, {0.0, HUGE_VAL}}) {
      const double low = bounds.first, high = bounds.second;
      INFO("mean ", mean, ", from ", low, " to ", high);
      check_integral(normal, {Vector{{low, -HUGE_VAL}}, Vector{{high, HUGE_VAL}}}, Vector{{mean, 0.8}},
                     std::log(normal_probability((low - mean) / 0.8, (high - mean) / 0.8)));
    }
  }
}

TEST_CASE("a quadrature takes a density that is flat, or has no value, at a bound") {
  const Bounds unit{Vector::Zero(2), Vector::Ones(2)};
  check_integral([](auto& a, auto& b, auto& u) { return dbeta(u, a, b); }, unit, Vector{{2.5, 1.5}}, 0);
  check_integral([](auto& a, auto& b, auto& u) { return a * u(1) + b * u(2); }, unit, Vector{{3, -0.1}},
                 std::log(-std::expm1(-3.0) / 3 * std::expm1(0.1) / 0.1));
}

TEST_CASE("a quadrature takes linked effects within bounds") {
  const Joint linked = [](auto& a, auto& b, auto& u) { return a * square(u(1) - u(2)) + b * square(u(1)); };
  constexpr int cells = 1000;  // Of the midpoint rule, whose error is then below 1e-6.
  double integral = 0;
  for (int i = 0; i < cells; ++i) {
    const double u = (i + 0.5) / cells;
    integral += std::exp(-u * u) * std::sqrt(std::numbers::pi / 2) * normal_probability(-2 * u, 2 * (1 - u)) / cells;
  }
  check_integral(linked, {Vector::Zero(2), Vector::Ones(2)}, Vector{{2, 1}}, std::log(integral));
}
