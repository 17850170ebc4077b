// The same cases on the CPU and on every OpenCL device, against the textbook formulas in 100 digits.
#include <boost/math/special_functions/gamma.hpp>
#include <boost/multiprecision/cpp_bin_float.hpp>
#include <functional>
#include <map>

#include "admb/device/backend.hpp"
#include "admb/device/kernel_check.hpp"
#include "admb/kernels/builtin_kernels.hpp"
#include "admb/kernels/compound_poisson_kernel.hpp"
#include "admb/simd/threads.hpp"
#include "tests/support/helpers.hpp"

namespace {

using namespace admb;
using Big = boost::multiprecision::number<boost::multiprecision::cpp_bin_float<100>, boost::multiprecision::et_off>;
using Place = std::array<double, 3>;
using BigPlace = std::array<Big, 3>;

Big lg(const Big& x) { return boost::math::lgamma(x); }
Big times_log(const Big& count, const Big& x) { return count == 0 ? Big(0) : count * log(x); }
Big log_root_two_pi() { return log(2 * boost::math::constants::pi<Big>()) / 2; }
Big negative_binomial(const Big& y, const Big& mu, const Big& k) {
  return lg(y + k) - lg(k) - lg(y + 1) + k * log(k / (k + mu)) + times_log(y, mu / (k + mu));
}
Big normal(const Big& x, const Big& mu, const Big& sd) {
  return -log_root_two_pi() - log(sd) - pow((x - mu) / sd, 2) / 2;
}

/// The terms that are left out are smooth, and below the 25th digit.
Big compound_poisson(const Big& events, const Big& shape, const Big& /*unused*/) {
  const Big rate = events * shape;
  const Big log_ratio = log(events) + shape * log(rate);
  Big log_factorial = 0;
  Big total = 0;
  for (int count = 1;; ++count) {
    log_factorial += log(Big(count));
    const Big term = exp(count * log_ratio - events - rate - log_factorial - lg(count * shape));
    total += term;
    if (count > events && term < total * 1e-25) return log(total);
  }
}

struct Case {
  const Kernel* kernel;
  std::function<Big(const Big&, const Big&, const Big&)> exact;
  std::vector<Place> places;  // The everyday, then the ends of the domain.
};

const std::vector<Case>& cases() {
  static const std::vector<Case> all{
      {&kernels::log_gamma,
       [](const Big& x, const Big&, const Big&) { return lg(x); },
       {{0.3}, {1}, {1.4616}, {2}, {7.999}, {8}, {30.5}, {1e-30}, {1e-6}, {1e15}}},
      {&kernels::negative_binomial,
       negative_binomial,
       {{3, 2, 1.5}, {0, 2, 1e-8}, {3, 2, 1e15}, {1, 1e-30, 4}, {1e9, 1.0001e9, 1e7}, {40, 3e7, 0.3}, {7.5, 9, 8}}},
      {&kernels::negative_binomial_tau,
       [](const Big& y, const Big& mu, const Big& tau) { return negative_binomial(y, mu, mu / (tau - 1)); },
       {{3, 2, 1.5}, {0, 0.01, 30}, {250, 240, 1.001}, {1e6, 9e5, 1e5}, {2, 5, 1 + 1e-9}}},
      {&kernels::poisson,
       [](const Big& y, const Big& mu, const Big&) { return times_log(y, mu) - mu - lg(y + 1); },
       {{3, 2}, {0, 5}, {2.5, 1e-20}, {1e12, 1.000001e12}, {1, 1e6}}},
      {&kernels::binomial,
       [](const Big& y, const Big& n, const Big& p) {
         return lg(n + 1) - lg(y + 1) - lg(n - y + 1) + times_log(y, p) + times_log(n - y, 1 - p);
       },
       {{3, 10, 0.4}, {0, 1, 0.999999}, {5, 5, 1e-12}, {4e9, 1e10, 0.40001}, {1.5, 2.5, 0.5}}},
      {&kernels::normal, normal, {{1, 0.5, 2}, {-1e6, 3, 0.01}, {0, 0, 1e-20}, {1e8, 1e8 + 1, 1e10}}},
      {&kernels::lognormal,
       [](const Big& x, const Big& mu, const Big& sd) { return normal(log(x), mu, sd) - log(x); },
       {{1.3, 0.5, 2}, {1e-30, -60, 3}, {1e20, 1, 0.1}}},
      {&kernels::gamma,
       [](const Big& x, const Big& a, const Big& b) { return a * log(b) + (a - 1) * log(x) - b * x - lg(a); },
       {{1.3, 2, 0.7}, {1e-20, 1e-3, 5}, {1.00001, 1e10, 1e10}, {500, 3, 2}}},
      {&kernels::inverse_gamma,
       [](const Big& x, const Big& a, const Big& b) { return a * log(b) - (a + 1) * log(x) - b / x - lg(a); },
       {{1.3, 2, 0.7}, {1e10, 1e-3, 1e-3}, {0.01, 40, 3}}},
      {&kernels::beta,
       [](const Big& x, const Big& a, const Big& b) {
         return lg(a + b) - lg(a) - lg(b) + (a - 1) * log(x) + (b - 1) * log(1 - x);
       },
       {{0.3, 2, 5}, {1e-20, 0.01, 3}, {0.999999, 40, 0.5}, {0.25001, 1e9, 3e9}}},
      {&kernels::student_t,
       [](const Big& x, const Big& df, const Big&) {
         return lg((df + 1) / 2) - lg(df / 2) - log(df / 2) / 2 - log_root_two_pi() -
                (df + 1) / 2 * log(1 + x * x / df);
       },
       {{0.7, 4}, {0, 1}, {-1e8, 0.1}, {2, 1e14}, {-3, 16}}},
      {&kernels::compound_poisson,
       compound_poisson,
       {{1.3, 2}, {1e-8, 0.05}, {0.2, 300}, {9, 0.1}, {17, 2}, {31, 0.5}}}};
  return all;
}

/// How far an argument may move before the density changes much.
double reach(const Kernel& kernel, const Place& x, int i) {
  const Domain domain = kernel.parameters[i].domain;
  if (domain == Domain::probability || domain == Domain::open_probability) return std::min(x[i], 1 - x[i]);
  if (domain == Domain::from_one) return x[i] - 1;
  const bool may_be_zero = domain == Domain::any || (i == 0 && domain == Domain::not_negative);
  return may_be_zero ? std::max(1.0, std::fabs(x[i])) : x[i];
}

/// A partial derivative, from differences so short that they are exact to 30 digits.
Big partial(const Case& c, const Place& origin, BigPlace x, std::vector<int> along) {
  if (along.empty()) return c.exact(x[0], x[1], x[2]);
  const int i = along.back();
  along.pop_back();
  const Big step = Big(1e-18) * reach(*c.kernel, origin, i);
  x[i] += step;
  const Big ahead = partial(c, origin, x, along);
  x[i] -= 2 * step;
  return (ahead - partial(c, origin, x, along)) / (2 * step);
}

/// The arguments that each coefficient of a jet is a derivative in.
std::vector<std::vector<int>> coefficients(int first, int arity, int order) {
  std::vector<std::vector<int>> all{{}};
  for (int i = first; order >= 1 && i < arity; ++i) all.push_back({i});
  for (int j = first; order >= 2 && j < arity; ++j) {
    for (int i = first; i <= j; ++i) all.push_back({i, j});
  }
  for (int k = first; order >= 3 && k < arity; ++k) {
    for (int j = first; j <= k; ++j) {
      for (int i = first; i <= j; ++i) all.push_back({i, j, k});
    }
  }
  return all;
}

/// Coefficient m of row r is at [m][r]. The rows go round the places.
std::vector<std::vector<double>> evaluate(Backend& backend, const Case& c, int order, int first, std::size_t rows,
                                          bool summed = false) {
  Batch batch{c.kernel, order, first, rows};
  std::array<std::vector<double>, 3> columns;
  for (int i = 0; i < c.kernel->arity; ++i) {
    for (std::size_t row = 0; row < rows; ++row) columns[i].push_back(c.places[row % c.places.size()][i]);
    batch.arguments[i] = {columns[i].data(), false};
  }
  std::vector results(batch.layout().size(), std::vector<double>(summed ? 1 : rows));
  for (std::size_t m = 0; m < results.size(); ++m) batch.outputs[m] = {results[m].data(), summed};
  backend.evaluate(batch);
  return results;
}

}  // namespace

TEST_CASE("every kernel has a case") { CHECK(cases().size() == kernels::all().size()); }

TEST_CASE("kernels keep their digits over the whole domain, to third order") {
  for (const Case& c : cases()) {
    std::map<std::pair<std::size_t, std::vector<int>>, double> known;
    for (Backend* backend : available_backends()) {
      for (int variant = 0; variant < (c.kernel->arity == 1 ? 4 : 8); ++variant) {
        const int order = variant % 4;
        const int first = variant / 4;
        const auto results = evaluate(*backend, c, order, first, c.places.size());
        const auto partials = coefficients(first, c.kernel->arity, order);
        REQUIRE(partials.size() == results.size());
        for (std::size_t row = 0; row < c.places.size(); ++row) {
          const Place& x = c.places[row];
          for (std::size_t m = 0; m < partials.size(); ++m) {
            const auto [exact, is_new] = known.try_emplace({row, partials[m]});
            if (is_new) exact->second = static_cast<double>(partial(c, x, {x[0], x[1], x[2]}, partials[m]));
            // A partial is a difference of terms as large as the count or the shape, such as y / mu - 1, so beside the
            // relative error it may be out by a few ulp of those. A value has no such allowance.
            double unit = 1 + std::fabs(known[{row, {}}]) + (m == 0 ? 0 : 1e-4 * (std::fabs(x[0]) + std::fabs(x[1])));
            for (const int i : partials[m]) unit /= reach(*c.kernel, x, i);
            INFO(std::string(c.kernel->name), " on ", backend->key(), ", order ", order, ", first ", first, ", row ",
                 row, ", coefficient ", m);
            CHECK(results[m][row] == near(exact->second, 2e-11, unit));
          }
        }
      }
    }
  }
}

TEST_CASE("in single precision, kernels keep a float's digits at everyday arguments, to third order") {
  for (const Case& c : cases()) {
    const Place& x = c.places[0];
    for (Backend* backend : available_backends(Precision::single)) {
      const auto results = evaluate(*backend, c, 3, 0, 1);
      const auto partials = coefficients(0, c.kernel->arity, 3);
      for (std::size_t m = 0; m < partials.size(); ++m) {
        double unit = 1;
        for (const int i : partials[m]) unit /= reach(*c.kernel, x, i);
        INFO(std::string(c.kernel->name), " on ", backend->key(), ", coefficient ", m);
        // The terms that the step in Stirling's series brings in are up to 100 times as large as the result.
        CHECK(results[m][0] == near(static_cast<double>(partial(c, x, {x[0], x[1], x[2]}, partials[m])), 2e-5, unit));
      }
    }
  }
}

TEST_CASE("a kernel is the sum of its parts") {
  for (const Case& c : cases()) {
    const Kernel::Parts& parts = c.kernel->parts;
    for (const Place& x : parts.main == nullptr ? std::vector<Place>() : c.places) {
      const Place some{x[parts.rest_arguments[0]], x[parts.rest_arguments[1]], x[parts.rest_arguments[2]]};
      const double main = evaluate(cpu_backend(), {parts.main, {}, {x}}, 0, 0, 1)[0][0];
      const double rest = evaluate(cpu_backend(), {parts.rest, {}, {some}}, 0, 0, 1)[0][0];
      CHECK(main + rest == near(static_cast<double>(c.exact(x[0], x[1], x[2])), 2e-11, 1));
    }
  }
}

TEST_CASE("sizes that split a vector, a work-group, a tile or a launch give the same rows and their sum") {
  const Case& c = cases()[1];
  for (Backend* backend : available_backends()) {
    const auto few = evaluate(*backend, c, 1, 1, c.places.size());
    for (const std::size_t rows : {1, 2, 3, 5, 63, 255, 257, 513, 4097, 262147}) {
      INFO(backend->key(), ", rows ", rows);
      const auto many = evaluate(*backend, c, 1, 1, rows);
      const auto sums = evaluate(*backend, c, 1, 1, rows, true);
      for (std::size_t m = 0; m < few.size(); ++m) {
        long double total = 0;
        std::size_t different = 0;
        for (std::size_t row = 0; row < rows; ++row) {
          total += many[m][row];
          different += many[m][row] == few[m][row % c.places.size()] ? 0 : 1;
        }
        CHECK(different == 0);
        CHECK(sums[m][0] == near(static_cast<double>(total), 1e-12));
      }
    }
  }
}

TEST_CASE("a sum does not depend on the number of threads") {
  std::vector<std::vector<std::vector<double>>> sums;
  for (const int threads : {1, 2, 5}) {
    set_thread_count(threads);
    sums.push_back(evaluate(cpu_backend(), cases()[3], 1, 1, 100003, true));
  }
  set_thread_count(0);
  CHECK(sums[0] == sums[1]);
  CHECK(sums[0] == sums[2]);
}

TEST_CASE("a standard deviation that has collapsed is not taken for a fault of the kernel") {
  const double deviation = 7e-15;
  for (int i = 0; i < 200; ++i) {
    const double observed = 6 + 0.067 * i;
    const double log_median = std::log(observed) + deviation;
    Batch batch{.kernel = &kernels::lognormal, .order = 1, .first_variable = 1, .rows = 1};
    batch.arguments = {{{&observed}, {&log_median}, {&deviation}}};
    KernelTally tally;
    CHECK(check_sample(batch, cpu_backend(), tally).value_or("") == "");
  }
}

TEST_CASE("a certain outcome has log mass 0, an impossible one -infinity, and a bad argument NaN") {
  const auto value_at = [](Backend& backend, const Kernel& kernel, const Place& x) {
    return evaluate(backend, {&kernel, {}, {x}}, 0, 0, 1)[0][0];
  };
  for (Backend* backend : available_backends()) {
    CAPTURE(backend->key());
    CHECK(value_at(*backend, kernels::poisson, {0, 0}) == near(0, 1e-14, 1));
    CHECK(value_at(*backend, kernels::negative_binomial, {0, 0, 2}) == near(0, 1e-14, 1));
    CHECK(value_at(*backend, kernels::binomial, {4, 4, 1}) == near(0, 1e-14, 1));
    CHECK(value_at(*backend, kernels::poisson, {2, 0}) == -HUGE_VAL);
    CHECK(value_at(*backend, kernels::negative_binomial_tau, {2, 0, 3}) == -HUGE_VAL);
    CHECK(std::isnan(value_at(*backend, kernels::negative_binomial_tau, {0, -1e-40, 3})));
    CHECK(std::isnan(value_at(*backend, kernels::poisson, {-1, 2})));
    CHECK(std::isnan(value_at(*backend, kernels::binomial, {5, 4, 0.5})));
    CHECK(std::isnan(value_at(*backend, kernels::negative_binomial_tau, {1, 2, 0.99})));
    CHECK(std::isnan(value_at(*backend, kernels::normal, {0, 0, -1})));
    CHECK(std::isnan(value_at(*backend, kernels::beta, {1, 2, 2})));
  }
}

TEST_CASE("a count that is certain, or all but, has the derivatives of its closed form") {
  constexpr double tiny = 1e-200;  // Its square underflows.
  const std::vector<Case> certain{
      {&kernels::poisson, [](const Big&, const Big& mu, const Big&) { return Big(-mu); }, {{0, 0}, {0, tiny}}},
      {&kernels::negative_binomial,
       [](const Big&, const Big& mu, const Big& k) { return Big(-k * log(1 + mu / k)); },
       {{0, 0, 2}, {0, tiny, 30}}},
      {&kernels::negative_binomial_tau,
       [](const Big&, const Big& mu, const Big& tau) { return Big(-mu * log(tau) / (tau - 1)); },
       {{0, 0, 3}, {0, tiny, 1.5}}},
      {&kernels::binomial,
       [](const Big&, const Big& n, const Big& p) { return Big(n * log(1 - p)); },
       {{0, 5, 0}, {0, 5, tiny}}}};
  for (const Case& c : certain) {
    const auto partials = coefficients(1, c.kernel->arity, 3);
    for (Backend* backend : available_backends()) {
      const auto results = evaluate(*backend, c, 3, 1, c.places.size());
      for (std::size_t row = 0; row < c.places.size(); ++row) {
        const Place& x = c.places[row];
        const Place for_steps{1, 1, c.kernel == &kernels::binomial ? 0.5 : x[2]};
        for (std::size_t m = 0; m < partials.size(); ++m) {
          INFO(std::string(c.kernel->name), " on ", backend->key(), ", row ", row, ", coefficient ", m);
          const Big exact = partial(c, for_steps, {x[0], x[1], x[2]}, partials[m]);
          CHECK(results[m][row] == near(static_cast<double>(exact), 2e-11, 1));
        }
      }
    }
  }
  // With every trial a success, n log(p) has the slope n at p = 1.
  for (Backend* backend : available_backends())
    CHECK(evaluate(*backend, {&kernels::binomial, {}, {{4, 4, 1}}}, 1, 1, 1)[2][0] == near(4));
}

TEST_CASE("wide products agree with plain loops") {
  constexpr std::size_t rows = 70, inner = 65, columns = 67;
  std::vector<double> a(rows * inner);
  std::vector<double> b(inner * columns);
  for (std::size_t i = 0; i < a.size(); ++i) a[i] = std::sin(static_cast<double>(i));
  for (std::size_t i = 0; i < b.size(); ++i) b[i] = std::cos(static_cast<double>(3 * i));
  for (Backend* backend : available_backends()) {
    for (const bool transposed : {false, true}) {
      std::vector<double> c(rows * columns, 1);
      backend->multiply({rows, inner, columns, {a.data(), transposed}, {b.data(), !transposed}, c.data()});
      double worst = 0;
      for (std::size_t at = 0; at < c.size(); ++at) {
        const std::size_t i = at / columns, j = at % columns;
        double expected = 1;
        for (std::size_t k = 0; k < inner; ++k)
          expected += transposed ? a[k * rows + i] * b[k * columns + j] : a[i * inner + k] * b[j * inner + k];
        worst = std::max(worst, std::fabs(c[at] - expected));
      }
      CAPTURE(backend->key());
      CHECK(worst < 1e-12);
    }
  }
}

TEST_CASE("small batches of every kernel and order, for Oclgrind to watch" * doctest::test_suite("oclgrind")) {
  for (Backend* device : available_backends()) {
    for (const Case& c : cases()) {
      for (int order = 0; order <= 3; ++order) {
        const Place& x = c.places[0];
        const std::size_t rows = order == 1 ? 67 : 3;
        INFO(std::string(c.kernel->name), ", order ", order);
        CHECK(evaluate(*device, {c.kernel, {}, {x}}, order, 0, rows)[0].back() ==
              near(static_cast<double>(c.exact(x[0], x[1], x[2])), 1e-12, 1));
      }
    }
  }
}
