#include "admb/base/random.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <optional>
#include <random>

#include "admb/base/error.hpp"
#include "admb/base/replaceable.hpp"
#include "admb/base/side_effects.hpp"

namespace {

using std::numbers::pi;

double box_muller(double radius_draw, double angle_draw) {
  return std::sqrt(-2 * std::log(radius_draw)) * std::cos(2 * pi * angle_draw);
}

/// Sum of coefficients[i] * x^(i+1).
template <std::size_t n>
double power_series(const std::array<double, n>& coefficients, double x) {
  double total = 0;
  for (std::size_t i = n; i-- > 0;) total = (total + coefficients[i]) * x;
  return total;
}

/// Algorithm GS of Ahrens and Dieter (1974), Computing 12, 223-246.
double gamma_below_one(double shape, const random_number_generator& rng) {
  const double span = 1 + 0.3678794 * shape;
  while (true) {
    const double p = span * randu(rng);
    const double x = p < 1 ? std::exp(std::log(p) / shape) : -std::log((span - p) / shape);
    if (expdev(rng) >= (p < 1 ? x : (1 - shape) * std::log(x))) return x;
  }
}

/// Algorithm GD of Ahrens and Dieter (1982), Comm. ACM 25, 47-54, with its seven-digit constants.
double gamma_from_one(double shape, const random_number_generator& rng) {
  const double s2 = shape - 0.5;
  const double s = std::sqrt(s2);
  const auto draw_for = [s](double t) { return (s + t / 2) * (s + t / 2); };
  const double normal = gasdev(rng);
  if (normal >= 0) return draw_for(normal);
  const double squeeze = randu(rng);
  if ((5.656854 - 12 * s) * squeeze <= normal * normal * normal) return draw_for(normal);

  const double q0 = power_series(
      std::array{4.166669e-2, 2.083148e-2, 8.01191e-3, 1.44121e-3, -7.388e-5, 2.4511e-4, 2.424e-4}, 1 / shape);
  const auto log_quotient = [&](double t) {
    const double v = t / (2 * s);
    if (std::fabs(v) > 0.25) return q0 - s * t + t * t / 4 + 2 * s2 * std::log(1 + v);
    constexpr std::array terms{0.3333333, -0.250003, 0.2000062, -0.1662921, 0.1423657, -0.1367177, 0.1233795};
    return q0 + t * t / 2 * power_series(terms, v);
  };
  if (s + normal / 2 > 0 && std::log(1 - squeeze) <= log_quotient(normal)) return draw_for(normal);

  const auto [centre, width, height] =
      shape <= 3.686    ? std::array{0.463 + s + 0.178 * s2, 1.235, 0.195 / s - 0.079 + 0.16 * s}
      : shape <= 13.022 ? std::array{1.654 + 0.0076 * s2, 1.68 / s + 0.275, 0.062 / s + 0.024}
                        : std::array{1.77, 0.75, 0.1515 / s};
  while (true) {
    const double e = expdev(rng);
    const double u = 2 * randu(rng) - 1;
    const double t = centre + std::copysign(width * e, u);
    if (t < -0.7187449) continue;
    const double q = log_quotient(t);
    if (q > 0 && height * std::fabs(u) <= std::expm1(q) * std::exp(e - t * t / 2)) return draw_for(t);
  }
}

/// Three congruential generators: two make the high and low parts of a draw, and the third shuffles a table of them.
class ShuffledCongruential {
 public:
  explicit ShuffledCongruential(long seed) : high_((150889 - seed) % high_modulus) {
    low_ = next_high() % low_modulus;
    pick_ = next_high() % pick_modulus;
    for (float& entry : table_) {
      next_low();
      entry = static_cast<float>(next_high()) * (1.0F / high_modulus);
    }
  }

  double draw() {
    pick_ = (8121 * pick_ + 28411) % pick_modulus;
    float& entry = table_.at(table_size * pick_ / pick_modulus);
    const float drawn = entry;
    const volatile float fraction = static_cast<float>(next_low()) * (1.0F / low_modulus);  // Rounded, never fused.
    entry = (static_cast<float>(next_high()) + fraction) * (1.0F / high_modulus);
    return drawn;
  }

 private:
  static constexpr std::int64_t high_modulus = 714025, low_modulus = 243000, pick_modulus = 134456, table_size = 107;
  std::int64_t next_high() { return high_ = (1366 * high_ + 150889) % high_modulus; }
  std::int64_t next_low() { return low_ = (4561 * low_ + 51349) % low_modulus; }

  std::int64_t high_, low_, pick_;
  std::array<float, table_size> table_{};
};

std::optional<ShuffledCongruential> older_stream;

}  // namespace

struct random_number_generator::Engine : std::mt19937 {};

random_number_generator::random_number_generator(int seed) : engine_(new Engine) { reinitialize(seed); }

random_number_generator::random_number_generator(const random_number_generator& other)
    : engine_(new Engine(*other.engine_)) {}

random_number_generator& random_number_generator::operator=(const random_number_generator& other) {
  if (this != &other) *engine_ = *other.engine_;
  return *this;
}

random_number_generator::~random_number_generator() { delete engine_; }

void random_number_generator::reinitialize(int seed) {
  engine_->seed(static_cast<std::uint32_t>(seed));
  engine_->discard(1);
}

double random_number_generator::better_rand() const {
  admb::note_unrepeatable("draws random numbers");
  return (static_cast<double>((*engine_)()) + 0.5) * 0x1p-32;
}

ADMB_REPLACEABLE double randn(const random_number_generator& rng) {
  const double first = randu(rng);
  return box_muller(first, randu(rng));
}

double randcau(const random_number_generator& rng) { return std::numbers::sqrt2 * std::tan(pi * (randu(rng) - 0.5)); }

ADMB_REPLACEABLE double expdev(const random_number_generator& rng) { return -std::log(randu(rng)); }

ADMB_REPLACEABLE double gasdev(const random_number_generator& rng) {
  while (true) {
    const double x = 2 * randu(rng) - 1;
    const double y = 2 * randu(rng) - 1;
    const double radius2 = x * x + y * y;
    if (radius2 < 1) return x * std::sqrt(-2 * std::log(radius2) / radius2);
  }
}

ADMB_REPLACEABLE double randpoisson(double mean, const random_number_generator& rng) {
  if (!std::isfinite(mean)) throw admb::Error(fmt::format("randpoisson: the mean is {}", mean));
  if (mean < 12) {  // Count the arrivals in unit time.
    const double none = std::exp(-mean);
    int count = 0;
    for (double product = randu(rng); product > none; product *= randu(rng)) ++count;
    return count;
  }
  const auto log_mass = [mean](double count) { return count * std::log(mean) - std::lgamma(count + 1); };
  while (true) {  // Reject from under a Cauchy curve.
    const double cauchy = std::tan(pi * randu(rng));
    const double count = std::floor(std::sqrt(2 * mean) * cauchy + mean);
    if (count >= 0 && randu(rng) <= 0.9 * (1 + cauchy * cauchy) * std::exp(log_mass(count) - log_mass(mean))) {
      return count;
    }
  }
}

ADMB_REPLACEABLE double sgamma(double shape, const random_number_generator& rng) {
  if (!(shape >= 0)) throw admb::Error(fmt::format("sgamma: the shape is {}, and must be positive", shape));
  return shape < 1 ? gamma_below_one(shape, rng) : gamma_from_one(shape, rng);
}

ADMB_REPLACEABLE double randnegbinomial(double mean, double tau, const random_number_generator& rng) {
  if (!(tau > 1)) throw admb::Error(fmt::format("randnegbinomial: tau is {}, and must be above 1", tau));
  return randpoisson(sgamma(mean / (tau - 1), rng) * (tau - 1), rng);
}

double auto_rand(long& seed, int reset) {
  if (reset < 0) {
    older_stream.reset();
    return 0.5;
  }
  if (seed > 150889) throw admb::Error(fmt::format("a seed of type long must be at most 150889, and this is {}", seed));
  if (seed < 0 || !older_stream) {
    older_stream.emplace(seed);
    seed = 6;
  }
  admb::note_unrepeatable("draws random numbers");
  return older_stream->draw();
}

void reinitialize_auto_rand() { older_stream.reset(); }

ADMB_REPLACEABLE double randn(long& seed) {
  long copy = seed;
  const double first = auto_rand(copy, 1);
  return box_muller(first, auto_rand(copy, 1));
}
