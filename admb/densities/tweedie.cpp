// The density is that of the same distribution with its mean moved to y, which a kernel sums, times a closed form in
// the mean. So the series does not depend on the mean, and is not summed again while only random effects move.
#include "admb/densities/tweedie.hpp"

#include <fmt/format.h>

#include <optional>
#include <vector>

#include "admb/densities/arguments.hpp"
#include "admb/kernels/compound_poisson_kernel.hpp"
#include "admb/math/density_watch.hpp"

namespace admb {
namespace {

struct TweedieObservation {
  double y;
  dvariable mean, dispersion, power;

  /// What is wrong with the arguments, if anything.
  [[nodiscard]] std::optional<std::string> fault() const {
    const double centre = number_in(mean);
    if (!(y >= 0 && y < HUGE_VAL)) return broken_rule("the value", y, "at least 0");
    if (!(centre > 0 || (centre == 0 && y == 0))) return broken_rule("the mean", centre, "above 0");
    // These leave guards, since the mass of a zero would give a replay no sign of a bad argument.
    if (!(dispersion > 0)) return broken_rule("the dispersion", number_in(dispersion), "above 0");
    if (!(power > 1 && power < 2)) return broken_rule("the power", number_in(power), "between 1 and 2");
    return std::nullopt;
  }

  /// The Poisson's mean, if the distribution's has this logarithm.
  [[nodiscard]] dvariable events_at(const dvariable& log_mean) const {
    return exp((2.0 - power) * log_mean) / (dispersion * (2.0 - power));
  }
  [[nodiscard]] dvariable shape() const { return (2.0 - power) / (power - 1.0); }

  [[nodiscard]] dvariable log_mass_of_zero() const {
    // The comparison is a guard, which only a mean of 0 needs.
    return number_in(mean) == 0 && mean == 0 ? dvariable(0.0) : -events_at(log(mean));
  }

  /// `series` is the kernel's value at the other two arguments.
  [[nodiscard]] dvariable log_density(Cell series, Cell events, Cell shape) const {
    const dvariable log_ratio = log(mean) - std::log(y);
    const dvariable excess =
        (exp((2.0 - power) * log_ratio) - 1.0) + dvariable(shape) * (exp((1.0 - power) * log_ratio) - 1.0);
    return (dvariable(series) - std::log(y)) - dvariable(events) * excess;
  }
};

}  // namespace

template <class>
dvar_vector log_tweedie_density(Table<double, 1> y, const Value& mean, const Value& dispersion, const Value& power) {
  constexpr const char* function = "log_tweedie_density";
  const Storage& range = y.storage();
  require_one_or_each(function, "the mean", mean, range);
  require_one_or_each(function, "the dispersion", dispersion, range);
  require_one_or_each(function, "the power", power, range);
  const WatchedCall call(Family::tweedie, {y, mean, dispersion, power});
  const auto observation = [&](int i) {
    return TweedieObservation{call.datum().at(i).cell().value, variable_at(mean, i), variable_at(dispersion, i),
                              variable_at(power, i)};
  };

  dvar_vector result(range.indexmin(), range.indexmax());
  std::vector<int> above_zero;
  std::vector<Cell> events;
  std::vector<Cell> shapes;
  for (int i = range.indexmin(); i <= range.indexmax(); ++i) {
    const TweedieObservation each = observation(i);
    if (const std::optional<std::string> fault = each.fault()) {
      result = outside_domain(function, fmt::format("at observation {}, {}", i, *fault));
      return result;
    }
    if (each.y == 0) {
      result(i) = each.log_mass_of_zero();
    } else {
      above_zero.push_back(i);
      events.push_back(each.events_at(std::log(each.y)).cell());
      shapes.push_back(each.shape().cell());
    }
  }
  std::vector<Cell> series(events.size());
  kernel_rows({kernels::compound_poisson, function, {events.data(), shapes.data()}, static_cast<int>(series.size())},
              series.data());
  for (std::size_t k = 0; k < series.size(); ++k)
    result(above_zero[k]) = observation(above_zero[k]).log_density(series[k], events[k], shapes[k]);
  return call.give(result);
}

template dvar_vector log_tweedie_density(Table<double, 1>, const Value&, const Value&, const Value&);

}  // namespace admb

template <class>
dvariable dtweedie(double observed, const admb::Scalar& mean, const admb::Scalar& dispersion, const admb::Scalar& power,
                   bool as_log) {
  const admb::WatchedCall call(admb::Family::tweedie, {observed, mean, dispersion, power});
  const double y = call.datum().cell().value;
  const admb::TweedieObservation observation{y, mean, dispersion, power};
  if (const std::optional<std::string> fault = observation.fault()) return admb::outside_domain("dtweedie", *fault);
  dvariable log_density;
  if (y == 0) {
    log_density = observation.log_mass_of_zero();
  } else {
    const std::array arguments{observation.events_at(std::log(y)).cell(), observation.shape().cell()};
    const admb::Cell series = admb::kernel_at(admb::kernels::compound_poisson, "dtweedie", arguments.data());
    log_density = observation.log_density(series, arguments[0], arguments[1]);
  }
  return as_log ? call.give(log_density) : exp(call.give(log_density));
}

template dvariable dtweedie(double, const admb::Scalar&, const admb::Scalar&, const admb::Scalar&, bool);
