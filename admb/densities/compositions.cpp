#include "admb/densities/compositions.hpp"

#include <fmt/format.h>

#include "admb/base/error.hpp"
#include "admb/densities/arguments.hpp"
#include "admb/densities/autoregression.hpp"
#include "admb/kernels/builtin_kernels.hpp"
#include "admb/math/density_watch.hpp"
#include "admb/math/kernel_functions.hpp"

namespace admb {
namespace {

/// One composition. Its vectors are indexed from 1.
struct Composition {
  dvar_vector observed, predicted;
  dvariable spread;  ///< The density's third argument.
  int first_class;   ///< As the model numbers them.

  /// What is wrong with the first element of `values` that breaks a rule.
  template <class Holds>
  [[nodiscard]] std::optional<std::string> fault_in(const dvar_vector& values, const char* name, const Holds& holds,
                                                    const char* rule) const {
    for (int i = 1; i <= values.size(); ++i) {
      if (const double number = number_in(values(i)); !std::isfinite(number) || !holds(number))
        return broken_rule(fmt::format("{} of class {}", name, first_class + i - 1), number, rule);
    }
    return std::nullopt;
  }
};

struct DirichletMultinomial {
  static constexpr const char* function = "ddirmultinom";
  static constexpr Family family = Family::dirichlet_multinomial;
  static constexpr const char* spread_name = "the concentration";

  [[nodiscard]] static std::optional<std::string> fault(const Composition& given) {
    const auto is_not_negative = [](double number) { return number >= 0; };
    if (auto fault = given.fault_in(given.observed, "the count", is_not_negative, "at least 0")) return fault;
    if (auto fault = given.fault_in(given.predicted, "the share", is_not_negative, "at least 0")) return fault;
    if (const double total = number_in(sum(given.predicted)); total == 0)
      return broken_rule("the sum of the shares", total, "above 0");
    if (!(number_in(given.spread) > 0)) return broken_rule(spread_name, number_in(given.spread), "above 0");
    return std::nullopt;
  }

  /// Such counts are independent negative binomials with one ratio of variance to mean, given their total. That kernel
  /// keeps its digits in the multinomial limit, where differences of log-gammas lose them all.
  dvariable operator()(const Composition& given) const {
    const dvariable total = sum(given.observed);
    const dvariable ratio = 1.0 + total / given.spread;
    const dvar_vector means = given.predicted * (total / sum(given.predicted));
    return summed_kernel(kernels::negative_binomial_tau, function, {total, total, ratio}) -
           summed_kernel(kernels::negative_binomial_tau, function, {given.observed, means, ratio});
  }
};

struct LogisticNormal {
  static constexpr const char* function = "dlogistic_normal";
  static constexpr Family family = Family::logistic_normal;
  static constexpr const char* spread_name = "the standard deviation";

  [[nodiscard]] static std::optional<std::string> fault(const Composition& given) {
    const auto is_positive = [](double number) { return number > 0; };
    if (auto fault = given.fault_in(given.observed, "the observed share", is_positive, "above 0"))
      return *fault + "\nhint: pool an empty class with its neighbour, or add a small constant to every class";
    if (auto fault = given.fault_in(given.predicted, "the predicted share", is_positive, "above 0")) return fault;
    return fault_of_deviation(given.spread);
  }

  /// The errors are known but for a constant, which is integrated out by generalised least squares.
  dvariable operator()(const Composition& given) const {
    const int classes = given.observed.size();
    const dvar_vector log_shares = log(given.observed / sum(given.observed));
    const dvar_vector errors = process.innovations(log_shares - log(given.predicted));
    dvar_vector ones(1, classes);
    ones = 1.0;
    const dvar_vector constant = process.innovations(ones);
    const dvariable weight = norm2(constant);
    const dvariable squares = norm2(errors) - square(errors * constant) / weight;
    return normal_terms(squares, classes - 1, given.spread) + process.log_volume(classes) + 0.5 * log(weight) +
           sum(log_shares);
  }

  Autoregression process;
};

template <class Density>
dvariable sum_over_compositions(const Density& density, const Value& observed, const Value& predicted,
                                const Value& spread, const Scalar& correlation = 0.0) {
  const char* function = Density::function;
  require_vector_or_matrix(function, "the first argument", observed);
  if (predicted.rank() != observed.rank())
    throw Error(fmt::format("{}: the first two arguments must both be vectors, or both be matrices", function));
  require_same_range(function, observed.storage(), predicted.storage());
  const bool has_rows = observed.rank() == 2;
  if (!has_rows && spread.rank() > 0)
    throw Error(fmt::format("{}: for one composition, {} must be one value", function, Density::spread_name));
  require_one_or_each(function, Density::spread_name, spread, observed.storage());

  dvariable total;
  const int first = observed.storage().indexmin();
  for (int i = first; i <= (has_rows ? observed.storage().indexmax() : first); ++i) {
    const Value seen = has_rows ? observed.at(i) : observed;
    const Value expected = has_rows ? predicted.at(i) : predicted;
    require_same_range(function, seen.storage(), expected.storage());
    if (!seen.storage()) continue;
    const dvariable own_spread = variable_at(spread, i);
    const WatchedCall call(Density::family, {seen, expected, own_spread, correlation});
    const Composition given{variables_from_one(call.datum()), variables_from_one(expected), own_spread,
                            seen.storage().indexmin()};
    if (const std::optional<std::string> fault = Density::fault(given))
      return outside_domain(function, has_rows ? fmt::format("in row {}, {}", i, *fault) : *fault);
    total += call.give(density(given));
  }
  return total;
}

}  // namespace

template <class>
dvariable ddirmultinom(const Value& counts, const Value& shares, const Value& concentration) {
  return sum_over_compositions(DirichletMultinomial(), counts, shares, concentration);
}

template <class>
dvariable dlogistic_normal(const Value& observed, const Value& predicted, const Value& sd, const Scalar& correlation) {
  if (const auto fault = fault_of_correlation(correlation)) return outside_domain(LogisticNormal::function, *fault);
  return sum_over_compositions(LogisticNormal{Autoregression(correlation)}, observed, predicted, sd, correlation);
}

template dvariable ddirmultinom(const Value&, const Value&, const Value&);
template dvariable dlogistic_normal(const Value&, const Value&, const Value&, const Scalar&);

}  // namespace admb
