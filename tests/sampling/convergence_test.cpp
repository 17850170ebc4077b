#include "admb/sampling/convergence.hpp"

#include <cstdint>

#include "admb/simd/threads.hpp"
#include "tests/support/helpers.hpp"

namespace {

using namespace admb;

struct Autoregression {
  int chains, length;
  double autocorrelation, shift, grain;
  double rhat, bulk_size, tail_size, high;
};

/// Autoregressions on Lehmer's generator, which R can repeat exactly. They are skewed and set apart by `shift`, or else
/// rounded to `grain`, which makes ties.
std::vector<double> draws_of(const Autoregression& c) {
  std::vector<double> draws;
  std::int64_t state = 1;
  for (int chain = 0; chain < c.chains; ++chain) {
    double x = 0;
    for (int i = 0; i < c.length; ++i) {
      state = state * 48271 % 2147483647;
      x = c.autocorrelation * x + (static_cast<double>(state) / 2147483647 - 0.5);
      draws.push_back(c.grain > 0 ? std::floor(x / c.grain) : std::exp(x * (1 + c.shift * chain)) + c.shift * chain);
    }
  }
  return draws;
}

DrawSummary summary_of(const std::vector<double>& draws, int chains) { return summarise_draws({&draws, 1}, chains)[0]; }

}  // namespace

TEST_CASE("R-hat and effective sample sizes are those of R's posterior package") {
  // From rhat(), ess_bulk(), ess_tail() and quantile(x, 0.975), with posterior 1.4.0. Only rounding differs.
  for (const Autoregression& c : {
           Autoregression{4, 501, 0.8, 0, 0, 1.01290344756987, 225.042507084492, 487.654543986292, 2.59863932873601},
           Autoregression{1, 1000, -0.6, 0, 0, 0.999503574496808, 3000, 853.842663927509, 1.94311966908216},
           Autoregression{3, 200, 0.95, 0.3, 0, 1.06967845664122, 23.0666467725057, 18.5205372868215, 12.0447139969389},
           Autoregression{2, 400, 0.5, 0, 0.25, 0.999048786127543, 270.590690859793, 369.628258029415, 2},
           Autoregression{4, 30, 0, 0, 0, 1.04165775247351, 106.434391084264, 139.684978870534, 1.59764924236446},
       }) {
    CAPTURE(c.length);
    const DrawSummary summary = summary_of(draws_of(c), c.chains);
    CHECK(summary.rhat == near(c.rhat, 1e-10));
    CHECK(summary.bulk_size == near(c.bulk_size, 1e-10));
    CHECK(summary.tail_size == near(c.tail_size, 1e-10));
    CHECK(summary.high == near(c.high, 1e-12));
  }
}

TEST_CASE("summaries on several threads are those on one") {
  const std::vector<double> draws = draws_of({2, 200, 0.5});
  set_thread_count(3);
  for (const DrawSummary& each : summarise_draws(std::vector(40, draws), 2))
    CHECK(each.bulk_size == summary_of(draws, 2).bulk_size);
  set_thread_count(0);
}

TEST_CASE("draws that are too few, all alike or not finite have no diagnostics") {
  for (const std::vector<double>& draws :
       {std::vector<double>{}, {1, 2, 3}, std::vector<double>(40, 2.5), {1, 2, 3, NAN, 5, 6, 7, 8, 9, 10, 11, 12}}) {
    const DrawSummary summary = summary_of(draws, 1);
    CHECK((std::isnan(summary.rhat) && std::isnan(summary.bulk_size) && std::isnan(summary.tail_size)));
  }
  CHECK(summary_of({1, 2, 6}, 1).mean == 3);
}
