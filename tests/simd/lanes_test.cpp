#include "admb/simd/lanes.hpp"

#include <limits>

#include "tests/support/helpers.hpp"

using admb::simd::Lanes;

namespace {

/// The error of a SIMD function in units of the last place, on both instruction sets.
template <class Function>
double ulps(const Function& function, double x, long double exact) {
  const double plain = function(Lanes(x)).v[1];
  const double best = admb::simd::with_best_instructions([&] { return function(Lanes(x)).v[2]; });
  const double size = std::fabs(static_cast<double>(exact));
  const double unit = std::nextafter(size, HUGE_VAL) - size;
  return static_cast<double>(std::max(std::fabs(plain - exact), std::fabs(best - exact)) / unit);
}

}  // namespace

TEST_CASE("SIMD exp and log are within 1 ulp, down to subnormal numbers") {
  std::mt19937 random(1);
  double worst = 0;
  for (int i = 0; i < 20000; ++i) {
    const double u = std::ldexp(random(), -32);
    const double power = i % 2 == 0 ? 1453 * u - 744 : 2 * u - 1;
    const double x = std::exp(power);
    worst =
        std::max(worst, ulps([](const Lanes& y) { return exp(y); }, power, std::exp(static_cast<long double>(power))));
    worst = std::max(worst, ulps([](const Lanes& y) { return log(y); }, x, std::log(static_cast<long double>(x))));
  }
  CHECK(worst <= 1);
}

TEST_CASE("SIMD exp and log treat the ends as the C library does") {
  for (const double x :
       {0.0, -0.0, 1.0, -1.0, 800.0, -800.0, HUGE_VAL, -HUGE_VAL, std::numeric_limits<double>::quiet_NaN()}) {
    CAPTURE(x);
    const auto same = [](double a, double b) { return std::isnan(a) ? std::isnan(b) : a == b || a == near(b, 3e-16); };
    CHECK(same(exp(Lanes(x)).v[0], std::exp(x)));
    CHECK(same(log(Lanes(x)).v[0], std::log(x)));
    CHECK(same(log1p(Lanes(x)).v[0], std::log1p(x)));
  }
}
