#include "admb/review/distribution.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "admb/review/observation.hpp"

namespace {

using admb::Family;

double normal_probability(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

/// Kolmogorov's statistic, which standard normal values take past 1.95 once in a thousand times.
double distance_from_normal(std::vector<double> values) {
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  double largest = 0;
  for (std::size_t i = 0; i < values.size(); ++i)
    largest = std::max(largest, std::fabs(normal_probability(values[i]) - (static_cast<double>(i) + 0.5) / count));
  return largest * std::sqrt(count);
}

}  // namespace

TEST_CASE("a quantile residual is the normal score of a closed-form probability") {
  admb::RandomStream random(1);
  const auto probability = [&](admb::Distribution distribution, double x) {
    return normal_probability(distribution.quantile_residual(x, random));
  };
  CHECK(probability({Family::gamma, {1, 2}}, 0.7) == doctest::Approx(1 - std::exp(-1.4)));
  CHECK(probability({Family::inverse_gamma, {1, 2}}, 0.7) == doctest::Approx(std::exp(-2 / 0.7)));
  CHECK(probability({Family::beta, {3, 1}}, 0.7) == doctest::Approx(0.343));
  CHECK(probability({Family::student_t, {1}}, -2) == doctest::Approx(0.5 + std::atan(-2) / std::numbers::pi));
  // Far beyond where 1 - p can be told from 1: e^-200 is the normal tail at 19.80.
  CHECK(admb::Distribution{Family::gamma, {1, 1}}.quantile_residual(200, random) ==
        doctest::Approx(19.8037).epsilon(1e-4));
  // With a size of 1 the negative binomial is geometric.
  const double share = probability({Family::negative_binomial, {3, 1}}, 2);
  CHECK(share > 1 - 0.75 * 0.75);
  CHECK(share < 1 - 0.75 * 0.75 * 0.75);
}

// The draws and the probabilities come from formulas that share nothing.
TEST_CASE("draws from each distribution have its mean, and standard normal residuals") {
  constexpr int draws = 2000;
  const std::vector<admb::Distribution> distributions{{Family::normal, {2, 3}},
                                                      {Family::lognormal, {1, 0.4}},
                                                      {Family::gamma, {0.5, 3}},
                                                      {Family::inverse_gamma, {6, 2}},
                                                      {Family::beta, {2, 0.7}},
                                                      {Family::student_t, {5}},
                                                      {Family::tweedie, {2, 1.5, 1.4}},
                                                      {Family::poisson, {0.3}},
                                                      {Family::poisson, {1e6}},
                                                      {Family::binomial, {12, 0.8}},
                                                      {Family::beta_binomial, {15, 0.6, 2}},
                                                      {Family::negative_binomial, {4, 0.7}},
                                                      {Family::negative_binomial, {4, 1e15}},
                                                      {Family::negative_binomial_tau, {4, 3}},
                                                      {Family::zero_inflated, {4, 2, 0.3}}};
  admb::RandomStream random(2);
  for (const admb::Distribution& distribution : distributions) {
    CAPTURE(static_cast<int>(distribution.family));
    std::vector<double> residuals;
    double total = 0, squares = 0;
    for (int i = 0; i < draws; ++i) {
      const double x = distribution.draw(random);
      residuals.push_back(distribution.quantile_residual(x, random));
      total += x - distribution.mean();
      squares += (x - distribution.mean()) * (x - distribution.mean());
    }
    CHECK(std::fabs(total) < 3.3 * std::sqrt(squares));
    CHECK(distance_from_normal(residuals) < 1.95);
  }
}

TEST_CASE("the residuals of a drawn vector are standard normal") {
  const std::vector<double> shares{1, 4, 0.5, 2}, start{0.25, 0.25, 0.25, 0.25}, counts{9, 0, 3, 8};
  const std::vector<double> covariance{2, 1, 0, 0, 1, 2, 1, 0, 0, 1, 2, 1, 0, 0, 1, 2};
  std::vector<admb::Observation> observations{{Family::multinomial, 1, 0, 1, counts, {shares}},
                                              {Family::dirichlet_multinomial, 1, 0, 1, counts, {shares, {5}}},
                                              {Family::dirichlet, 1, 0, 1, start, {shares}},
                                              {Family::logistic_normal, 1, 0, 1, start, {shares, {0.7}, {0.5}}},
                                              {Family::multivariate_normal, 1, 0, 1, start, {shares, covariance}}};
  admb::RandomStream random(3);
  for (admb::Observation& seen : observations) {
    CAPTURE(static_cast<int>(seen.family));
    std::vector<double> residuals;
    for (int i = 0; i < 500; ++i) {
      seen.data = seen.draw(random);
      std::ranges::copy(seen.quantile_residuals(random), std::back_inserter(residuals));
    }
    CHECK(distance_from_normal(residuals) < 1.95);
  }
}
