#include <fmt/format.h>

#include <algorithm>
#include <numbers>
#include <vector>

#include "admb/base/error.hpp"
#include "admb/contrib/statslib.hpp"
#include "admb/math/matrices.hpp"

using admb::Scalar;

namespace {

/// One row's shares, with each rare class added to the next that is not, and those after the last added to that.
struct Pooled {
  Pooled(const dvector& observed_row, const dvar_vector& predicted_row, double least_share) {
    const dvector seen = observed_row / sum(observed_row);
    const dvar_vector expected = predicted_row / sum(predicted_row);
    const auto count = std::count_if(seen.begin(), seen.end(), [&](double share) { return share > least_share; });
    if (count == 0) throw admb::Error(fmt::format("a composition has no class with a share above {}", least_share));
    classes.allocate(1, count);
    observed.allocate(1, count);
    predicted.allocate(1, count);
    for (int j = seen.indexmin(), pool = 1; j <= seen.indexmax(); ++j) {
      observed(min(pool, classes.size())) += seen(j);
      predicted(min(pool, classes.size())) += expected(j);
      if (seen(j) > least_share) classes(pool++) = j;
    }
  }

  /// Puts each pool's value in the place of its class that is not rare, and zeros elsewhere.
  void unpool(const dvar_vector& values, const dvar_vector& row) const {
    row.initialize();
    for (int pool = 1; pool <= classes.size(); ++pool) row(classes(pool)) = values(pool);
  }

  ivector classes;
  dvector observed;
  dvar_vector predicted;
};

dvar_vector centred(const dvar_vector& x) { return x - mean(x); }

dvariable concentrated(const dvar_matrix& residuals, int freedom, double& variance) {
  const dvariable estimate = norm2(residuals) / freedom;
  variance = value(estimate);
  return freedom * log(estimate);
}

template <class X>
X binomial_variance(const X& shares) {
  return elem_prod(shares, 1.0 - shares);
}

template <class X>
dvariable robust_misfit(const X& residuals, const X& variances) {
  return -sum(log(mfexp(-0.5 * elem_div(square(residuals), variances)) + 0.01));
}

dvar_matrix length_key(const dvar_vector& mean, const dvar_vector& sd, const dvector& lower, const dvector& upper) {
  dvar_matrix key(mean.indexmin(), mean.indexmax());
  for (int age = mean.indexmin(); age <= mean.indexmax(); ++age) {
    const dvar_vector shares = cumd_norm((upper - mean(age)) / sd(age)) - cumd_norm((lower - mean(age)) / sd(age));
    key(age) = shares / sum(shares);
  }
  return key;
}

/// Newton's method, for each gear with the others held.
dvector solve_baranov(const dvector& catches, double m, const dmatrix& selectivity, const dvector& biomass,
                      dvector rates) {
  for (int iteration = 0; iteration < 50; ++iteration) {
    const dvector z = m + rates * selectivity;
    const dvector dying = elem_div(1.0 - exp(-z), z);
    const dvector dying_slope = elem_div(exp(-z) - dying, z);
    for (int gear = rates.indexmin(); gear <= rates.indexmax(); ++gear) {
      const dvector selected = elem_prod(selectivity(gear), biomass);
      const double slope = selected * (dying + rates(gear) * elem_prod(selectivity(gear), dying_slope));
      rates(gear) -= (rates(gear) * (selected * dying) - catches(gear)) / slope;
    }
  }
  return rates;
}

}  // namespace

template <class>
dvariable dmultinom(const dmatrix& observed, const dvar_matrix& predicted, const dvar_matrix& residuals, double& spread,
                    double least_share) {
  constexpr double process_error = 0.009;
  dvariable total;
  std::vector<double> sizes;
  for (int i = observed.rowmin(); i <= observed.rowmax(); ++i) {
    const Pooled row(observed(i), predicted(i), least_share);
    const double n = sum(observed(i)) / (1 + process_error * sum(observed(i)));
    const dvar_vector pearson = elem_div(row.observed - row.predicted, sqrt(binomial_variance(row.predicted) / n));
    row.unpool(pearson, residuals(i));
    for (const double each : value(pearson)) sizes.push_back(std::fabs(each));
    total += n * (row.observed * (log(row.observed) - log(row.predicted)));
  }
  std::ranges::sort(sizes);
  spread = sizes.empty() ? 0 : sizes[(sizes.size() - 1) / 2];
  return total;
}

template <class>
dvariable dmvlogistic(const dmatrix& observed, const dvar_matrix& predicted, const dvar_matrix& residuals,
                      double& variance, double least_share) {
  residuals.initialize();
  int freedom = 0;
  for (int i = observed.rowmin(); i <= observed.rowmax(); ++i) {
    const Pooled row(observed(i), predicted(i), least_share);
    row.unpool(centred(log(row.observed) - log(row.predicted)), residuals(i));
    freedom += row.classes.size() - 1;
  }
  return concentrated(residuals, freedom, variance);
}

template <class>
dvariable dmvlogistic(const dmatrix& observed, const dvar_matrix& predicted, double& variance) {
  const double tiny = 0.001 / observed.colsize();
  const dvar_matrix residuals(observed.rowmin(), observed.rowmax());
  for (int i = observed.rowmin(); i <= observed.rowmax(); ++i) {
    residuals(i) = centred(log(observed(i) / sum(observed(i)) + tiny) - log(predicted(i) / sum(predicted(i)) + tiny));
  }
  return concentrated(residuals, (observed.colsize() - 1) * observed.rowsize(), variance);
}

template <class>
dvector rmvlogistic(const dvector& shares, double sd, int seed) {
  const dvector noise(shares.indexmin(), shares.indexmax());
  noise.fill_randn(random_number_generator(seed));
  const dvector weights = elem_prod(shares, exp(sd * noise));
  return weights / sum(weights);
}

template <class>
dvariable multifan(const dmatrix& observed, const dvar_matrix& predicted, int sample_size) {
  const dvar_matrix variances = binomial_variance(predicted) + 0.1 / 14;
  return 0.5 * sum(log(variances)) + robust_misfit<dvar_matrix>(observed - predicted, variances / sample_size);
}

template <class>
dvariable multifan(int sample_size, const dmatrix& observed, const dvar_matrix& predicted, double& effective_size) {
  const dmatrix variances = (binomial_variance(observed) + 0.1 / observed.colsize()) / sample_size;
  effective_size = neff(VEC(observed), VEC(predicted));
  return 0.5 * sum(log(2 * std::numbers::pi * variances)) + robust_misfit<dvar_matrix>(observed - predicted, variances);
}

template <class>
dvariable multifan(double sample_size, const dvector& observed, const dvar_vector& predicted, double& effective_size) {
  const dvector seen = observed / sum(observed);
  const dvar_vector expected = predicted / sum(predicted);
  effective_size = neff(seen, expected);
  const dvar_vector variances = binomial_variance(expected) + 0.1 / observed.indexmax();
  return 0.5 * (sum(log(2 * std::numbers::pi * variances)) - observed.indexmax() * std::log(sample_size)) +
         robust_misfit<dvar_vector>(seen - expected, variances / sample_size);
}

template <class>
double neff(const dvector& observed, const dvar_vector& predicted) {
  return sum(binomial_variance(value(predicted))) / norm2(observed - value(predicted));
}

template <class>
dvector pearson_residuals(long sample_size, const dvector& observed, const dvector& predicted) {
  const dvector expected = predicted / sum(predicted);
  dvector variances = binomial_variance(expected) / static_cast<double>(sample_size);
  if (max(variances) <= 0) variances = 1;
  return elem_div(observed / sum(observed) - expected, sqrt(variances + 0.01 / 14));
}

template <class>
dvariable plogis(const Scalar& x, const Scalar& location, const Scalar& scale) {
  return 1.0 / (1.0 + mfexp((location - x) / scale));
}

template <class>
dvar_vector plogis(const dvar_vector& x, const Scalar& location, const Scalar& scale) {
  return 1.0 / (1.0 + mfexp((location - x) / scale));
}

template <class>
dvector plogis(const dvector& x, double location, double scale) {
  return value(plogis(dvar_vector(x), location, scale));
}

template <class>
dvar_vector eplogis(const dvar_vector& x, const Scalar& alpha, const Scalar& beta, const Scalar& gamma) {
  const dvar_vector fall = alpha * (beta - x);
  return pow((1.0 - gamma) / gamma, gamma) / (1.0 - gamma) * elem_div(exp(gamma * fall), 1.0 + exp(fall));
}

template <class>
dvector eplogis(const dvector& x, double alpha, double beta, double gamma) {
  return value(eplogis(dvar_vector(x), alpha, beta, gamma));
}

template <class>
dvar_matrix ageLengthKey(const dvar_vector& mean, const dvar_vector& sd, const dvector& edges) {
  const int first = edges.indexmin();
  return length_key(mean, sd, edges(first, edges.indexmax() - 1), edges(first + 1, edges.indexmax()).shift(first));
}

template <class>
dmatrix ageLengthKey(const dvector& mean, const dvector& sd, const dvector& edges) {
  return value(ageLengthKey(dvar_vector(mean), dvar_vector(sd), edges));
}

template <class>
dvar_matrix ALK(const dvar_vector& mean, const dvar_vector& sd, const dvector& centres) {
  const double half_width = (centres(centres.indexmin() + 1) - centres(centres.indexmin())) / 2;
  return length_key(mean, sd, centres - half_width, centres + half_width);
}

template <class>
double get_ft(double caught, double m, const dvector& selectivity, const dvector& biomass) {
  dvector catches(1, 1);
  catches = caught;
  return solve_baranov(catches, m, row_vector(selectivity), biomass,
                       catches / (selectivity * biomass * std::exp(-m / 2)))(1);
}

template <class>
dvector get_ft(const dvector& catches, double m, const dmatrix& selectivity, const dvector& biomass) {
  constexpr double most_taken = 0.95;
  const dvector available = selectivity * biomass * std::exp(-m / 2);
  dvector rates = elem_div(catches, 0.98 * available);
  for (int gear = rates.indexmin(); gear <= rates.indexmax(); ++gear) {
    if (rates(gear) > most_taken) {
      rates(gear) = most_taken;
      catches(gear) = most_taken * available(gear);
    }
  }
  return solve_baranov(catches, m, selectivity, biomass, rates);
}

template dvariable dmultinom(const dmatrix&, const dvar_matrix&, const dvar_matrix&, double&, double);
template dvariable dmvlogistic(const dmatrix&, const dvar_matrix&, const dvar_matrix&, double&, double);
template dvariable dmvlogistic(const dmatrix&, const dvar_matrix&, double&);
template dvector rmvlogistic(const dvector&, double, int);
template dvariable multifan(const dmatrix&, const dvar_matrix&, int);
template dvariable multifan(int, const dmatrix&, const dvar_matrix&, double&);
template dvariable multifan(double, const dvector&, const dvar_vector&, double&);
template double neff(const dvector&, const dvar_vector&);
template dvector pearson_residuals(long, const dvector&, const dvector&);
template dvariable plogis(const Scalar&, const Scalar&, const Scalar&);
template dvar_vector plogis(const dvar_vector&, const Scalar&, const Scalar&);
template dvector plogis(const dvector&, double, double);
template dvar_vector eplogis(const dvar_vector&, const Scalar&, const Scalar&, const Scalar&);
template dvector eplogis(const dvector&, double, double, double);
template dvar_matrix ageLengthKey(const dvar_vector&, const dvar_vector&, const dvector&);
template dmatrix ageLengthKey(const dvector&, const dvector&, const dvector&);
template dvar_matrix ALK(const dvar_vector&, const dvar_vector&, const dvector&);
template double get_ft(double, double, const dvector&, const dvector&);
template dvector get_ft(const dvector&, double, const dmatrix&, const dvector&);
