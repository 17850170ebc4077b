#include "admb/sampling/chain.hpp"

#include <utility>

#include "admb/sampling/convergence.hpp"
#include "tests/support/helpers.hpp"

namespace {

using namespace admb;
using Learning = SamplerSettings::Learning;
using Method = SamplerSettings::Method;

/// Value 0 is the logarithm of an exponential variable. The others are a normal autoregression, each with a standard
/// deviation of 3.
class Known : public Density {
 public:
  explicit Known(double correlation) : correlation_(correlation) {}
  virtual ~Known() = default;

  Point value(const Vector& x) override { return {x, exact(x).f}; }
  Point evaluate(const Vector& x) override { return ++gradients, exact(x); }
  bool confirm(const Point& /*point*/) override { return true; }

  [[nodiscard]] Matrix covariance(Eigen::Index n) const {
    return Matrix::NullaryExpr(n, n, [&](Eigen::Index i, Eigen::Index j) {
      return i == 0 || j == 0 ? (i == j ? 1.0 : 0.0) : 9 * std::pow(correlation_, std::abs(i - j));
    });
  }

  long gradients = 0;

 private:
  [[nodiscard]] Point exact(const Vector& x) const {
    Point point{x, std::exp(x[0]) - x[0], Vector::Zero(x.size())};
    point.gradient[0] = std::exp(x[0]) - 1;
    for (Eigen::Index i = 1; i < x.size(); ++i) {
      const double pull = i == 1 ? 0 : correlation_;
      const double gap = x[i] - pull * x[i - 1], variance = 9 * (1 - pull * pull);
      point.f += gap * gap / (2 * variance);
      point.gradient[i] += gap / variance;
      point.gradient[i - 1] -= pull * gap / variance;
    }
    return point;
  }

  double correlation_;
};

Chain chain_on(Known& density, const SamplerSettings& settings, const Metric& metric, int n, int seed = 1) {
  Chain chain(settings, {Vector::Zero(n)}, metric, RandomStream(seed));
  chain.refresh(density);
  return chain;
}

Vector after(Chain& chain, Density& density, std::int64_t iteration) {
  chain.advance(density, [&](std::int64_t i) { return i >= iteration; });
  return chain.at().x;
}

/// Checks four expectations, each to 4 of its Monte Carlo errors, and that those errors are small.
void check_moments(const SamplerSettings& settings, bool knows_covariance, int n, int draws, int thinning = 1) {
  Known density(0.9);
  Chain chain = chain_on(density, settings, knows_covariance ? *Metric::of(density.covariance(n)) : Metric(n), n);
  std::vector<std::vector<double>> columns(4);
  for (int i = 1; i <= draws; ++i) {
    const Vector x = after(chain, density, settings.warmup + std::int64_t{i} * thinning);
    const std::array values{x[0], x[n - 1], x.tail(n - 1).squaredNorm() / (n - 1), x[1] * x[2]};
    for (std::size_t k = 0; k < values.size(); ++k) columns[k].push_back(values[k]);
  }
  const std::array exact{-std::numbers::egamma, 0.0, 9.0, 8.1};
  const std::vector<DrawSummary> summaries = summarise_draws(columns, 1);
  for (std::size_t k = 0; k < exact.size(); ++k) {
    CAPTURE(k);
    CHECK(summaries[k].bulk_size > 1000);
    CHECK(std::fabs(summaries[k].mean - exact[k]) < 4 * summaries[k].deviation / std::sqrt(summaries[k].bulk_size));
  }
  CHECK((density.gradients > 0) == settings.uses_gradients());
}

SamplerSettings no_u_turn(Learning learning) {
  return {.method = Method::no_u_turn, .warmup = 1000, .learning = learning};
}

}  // namespace

TEST_CASE("every sampler recovers known moments") {
  SUBCASE("a walk") { check_moments({.warmup = 2000, .step = 1}, true, 4, 10000, 10); }
  SUBCASE("a walk with uniform and long steps, and no metric") {
    check_moments({.warmup = 2000, .step = 1, .has_uniform_steps = true, .long_step_share = 0.2}, false, 3, 10000, 20);
  }
  SUBCASE("fixed trajectories") { check_moments({.method = Method::hamiltonian, .warmup = 500}, true, 4, 10000); }
  SUBCASE("no U-turns") {
    for (const Learning learning : {Learning::nothing, Learning::scales, Learning::diagonal, Learning::dense})
      check_moments(no_u_turn(learning), learning != Learning::dense, 4, 10000);
  }
  SUBCASE("no U-turns in so many dimensions that drifts are shortened") {
    check_moments(no_u_turn(Learning::scales), true, 200, 6000);
  }
}

TEST_CASE("warm-up learns a metric, and a step with the acceptance that was asked for") {
  const auto tally_with = [](Learning learning, double target, int seed = 1) {
    Known density(0.999);
    SamplerSettings settings = no_u_turn(learning);
    settings.target_acceptance = target;
    Chain chain = chain_on(density, settings, Metric(5), 5, seed);
    after(chain, density, 1500);
    return chain.tally();
  };
  CHECK(tally_with(Learning::dense, 0.8).evaluations * 5 < tally_with(Learning::diagonal, 0.8).evaluations);
  // The averaged step is a little cautious, as in Stan. One chain's result turns on rounding, so several are run.
  constexpr int chains = 20;
  for (const double target : {0.8, 0.95}) {
    double acceptance = 0;
    for (int seed = 1; seed <= chains; ++seed) acceptance += tally_with(Learning::dense, target, seed).acceptance / 500;
    CHECK(acceptance / chains == near(target, 0.12));
  }
}

TEST_CASE("a chain that is loaded in the middle of a window goes on as it would have") {
  Known density(0.9);
  Chain chain = chain_on(density, no_u_turn(Learning::dense), Metric(4), 4);
  after(chain, density, 160);
  const TemporaryFile file("");
  Archive::save(file.path(), "test", chain);
  auto loaded = Archive::load<Chain>(file.path(), "test", "");
  loaded.refresh(density);
  CHECK(after(loaded, density, 1100) == after(chain, density, 1100));

  CHECK_REFUSED(Archive::load<Chain>(file.path(), "other", "a hint"), "another program wrote it\nhint: a hint");
  std::filesystem::resize_file(file.path(), 300);
  CHECK_REFUSED(Archive::load<Chain>(file.path(), "test", ""), "is damaged");
}

TEST_CASE("iterations that rest on a wrong prediction are made again") {
  struct Misleading : Known {
    using Known::Known;
    Point value(const Vector& x) override { return is_wrong ? Point{x, 0} : Known::value(x); }
    bool confirm(const Point& /*point*/) override { return !std::exchange(is_wrong, false); }
    bool is_wrong = false;
  } misleading(0.5);
  Known right(0.5);
  Chain chain = chain_on(right, {.warmup = 20, .step = 1}, Metric(3), 3);
  Chain misled = chain;
  misleading.is_wrong = true;
  CHECK(after(misled, misleading, 50) == after(chain, right, 50));
}
