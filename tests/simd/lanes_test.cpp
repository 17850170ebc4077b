#include <array>
#include <limits>

#include "admb/simd/wide_lanes.hpp"
#include "tests/support/helpers.hpp"
#include "tests/support/lane_widths.hpp"

namespace {

/// function(x, y) in the last of the widest lanes, beside ordinary numbers in the others.
template <class Function>
double in_lanes(const Function& function, double x, double y) {
  return admb::simd::with_widest_lanes([&]<class L>() {
    const auto others = L::Mask::first(L::count - 1);
    return function(choose(others, 1.5, x), choose(others, 0.5, y)).v[L::count - 1];
  });
}

/// An error in units of the last place.
double ulps(double found, long double exact) {
  const double size = std::fabs(static_cast<double>(exact));
  return static_cast<double>(std::fabs(found - exact) / (std::nextafter(size, HUGE_VAL) - size));
}

constexpr auto exp_of = [](const auto& x, const auto& /*y*/) { return exp(x); };
constexpr auto log_of = [](const auto& x, const auto& /*y*/) { return log(x); };
constexpr auto log1p_of = [](const auto& x, const auto& /*y*/) { return log1p(x); };
constexpr auto tanh_of = [](const auto& x, const auto& /*y*/) { return tanh(x); };
constexpr auto pow_of = [](const auto& x, const auto& y) { return pow(x, y); };

}  // namespace

TEST_CASE("SIMD exp and log are within 1 ulp, down to subnormal numbers, pow within 2 and tanh within 4") {
  for_each_lane_width([] {
    std::mt19937 random(1);
    std::array<double, 4> worst{};
    for (int i = 0; i < 20000; ++i) {
      const double u = std::ldexp(random(), -32);
      const double power = i % 2 == 0 ? 1453 * u - 744 : 2 * u - 1;
      const double x = std::exp(power);
      const double y = (std::ldexp(random(), -32) - 0.5) * 40 / power;
      const double angle = i % 4 < 2 ? power / 30 : power;
      const std::array errors{ulps(in_lanes(exp_of, power, 0), std::exp(static_cast<long double>(power))),
                              ulps(in_lanes(log_of, x, 0), std::log(static_cast<long double>(x))),
                              ulps(in_lanes(pow_of, x, y), std::pow(static_cast<long double>(x), y)),
                              ulps(in_lanes(tanh_of, angle, 0), std::tanh(static_cast<long double>(angle)))};
      for (std::size_t k = 0; k < worst.size(); ++k)
        worst.at(k) = errors.at(k) <= worst.at(k) ? worst.at(k) : errors.at(k);
    }
    CHECK(worst[0] <= 1);
    CHECK(worst[1] <= 1);
    CHECK(worst[2] <= 2);
    CHECK(worst[3] <= 4);
  });
}

TEST_CASE("SIMD functions treat the ends as the C library does") {
  const std::array ends{0.0,   -0.0,   1.0,    -1.0,  2.0,      -3.0,      0.5,
                        800.0, -800.0, 1e-310, 1e300, HUGE_VAL, -HUGE_VAL, std::numeric_limits<double>::quiet_NaN()};
  const auto same = [](double a, double b) { return std::isnan(a) ? std::isnan(b) : a == b || a == near(b, 5e-16); };
  for_each_lane_width([&] {
    for (const double x : ends) {
      CAPTURE(x);
      CHECK(same(in_lanes(exp_of, x, 0), std::exp(x)));
      CHECK(same(in_lanes(log_of, x, 0), std::log(x)));
      CHECK(same(in_lanes(log1p_of, x, 0), std::log1p(x)));
      CHECK(same(in_lanes(tanh_of, x, 0), std::tanh(x)));
      for (const double y : ends) CHECK_MESSAGE(same(in_lanes(pow_of, x, y), std::pow(x, y)), "to the power ", y);
    }
  });
}
