#include "admb/contrib/qfclib.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <vector>

#include "admb/base/error.hpp"
#include "admb/base/files.hpp"
#include "admb/contrib/statslib.hpp"
#include "admb/math/density_watch.hpp"
#include "admb/math/special.hpp"

namespace admb::qfclib {
namespace {

/// op(x, b), whether x is one value or a vector.
class Elementwise {
 public:
  Elementwise(Op op, const Value& x, double b) : is_vector_(x.rank() > 0) {
    if (is_vector_) {
      assign(many_, x);
      update(op, many_, b);
    } else {
      apply(op, x.cell(), b, 1, &one_.cell());
    }
  }
  [[nodiscard]] Value get() const { return is_vector_ ? Value(many_) : Value(one_); }
  [[nodiscard]] const dvar_vector& vector() const { return many_; }

 private:
  bool is_vector_;
  dvariable one_;
  dvar_vector many_;
};

Elementwise plus_eps(const Value& x) { return {Op::add, x, EPS}; }
Elementwise sd_from_precision(const Value& precision) { return {Op::pow, plus_eps(precision).get(), -0.5}; }

}  // namespace

dvariable nllNormal(const Value& x, const Value& a, const Value& b) { return dnorm(x, a, plus_eps(b).get()); }
dvariable nllNormal2(const Value& x, const Value& a, const Value& b) { return dnorm(x, a, sd_from_precision(b).get()); }
dvariable nllLognormal(const Value& x, const Value& a, const Value& b) {
  return dlnorm(plus_eps(x).get(), a, plus_eps(b).get());
}
dvariable nllLognormal2(const Value& x, const Value& a, const Value& b) {
  return dlnorm(plus_eps(x).get(), a, sd_from_precision(b).get());
}
dvariable nllGamma(const Value& x, const Value& a, const Value& b) { return dgamma(plus_eps(x).get(), a, b); }
dvariable nllInverseGamma(const Value& x, const Value& a, const Value& b) { return dinvgamma(plus_eps(x).get(), a, b); }
dvariable nllBeta(const Value& x, const Value& a, const Value& b) { return dbeta(plus_eps(x).get(), a, b); }
dvariable nllBinomial(const Value& x, const Value& a, const Value& b) { return dbinom(x, a, plus_eps(b).get()); }
dvariable nllNegativeBinomial(const Value& x, const Value& a, const Value& b) {
  return dnbinom(x, plus_eps(a).get(), b);
}
dvariable nllNegativeBinomial2(const Value& x, const Value& a, const Value& b) { return dnbinom_tau(x, a, b); }
dvariable nllPoisson(const Value& x, const Value& a) { return dpois(x, plus_eps(a).get()); }

dvariable nllMultiNomial(const Value& x, const Value& a) {
  const WatchedCall call(Family::multinomial, {x, a});
  const dvar_vector counts = Elementwise(Op::add, call.datum(), 0).vector();
  return call.give(sum(factln(counts)) - factln(sum(counts)) - counts * log(plus_eps(a).vector()));
}

dvariable nllDirichlet(const Value& x, const Value& a) {
  const WatchedCall call(Family::dirichlet, {x, a});
  const dvar_vector shapes = Elementwise(Op::add, a, 0).vector();
  return call.give(sum(gammln(shapes)) - gammln(sum(shapes)) - (shapes - 1.0) * log(plus_eps(call.datum()).vector()));
}

}  // namespace admb::qfclib

template <class>
dvar_vector logitProp(const dvar_vector& log_ratios) {
  dvar_vector weights = mfexp(log_ratios) & dvector("{1}");
  return weights /= sum(weights);
}

template <class>
dvar_vector invLogitProp(const dvar_vector& shares) {
  const dvar_vector logs = log(shares + EPS);
  return logs(logs.indexmin(), logs.indexmax() - 1) - logs(logs.indexmax());
}

template <class>
dvar_vector normalize_p(const dvar_vector& shares, const prevariable& penalty) {
  const dvariable total = sum(shares);
  prevariable(&penalty.cell()) += 1000.0 * square(log(total));
  return shares /= total;
}

template <class>
dvariable mf_upper_bound2(const prevariable& x, double limit, const prevariable& penalty) {
  if (x <= limit) return x;
  prevariable(&penalty.cell()) += 0.01 * square(x - limit);
  return limit + x - x / (2.0 - limit / x);
}

/// Marsaglia and Tsang (2000), ACM Trans. Math. Softw. 26, 363-372.
template <class>
double rgamma(double shape, const random_number_generator& rng) {
  if (!(shape > 0)) throw admb::Error(fmt::format("rgamma: the shape is {}, and must be above 0", shape));
  if (shape < 1) {
    const double shrink = std::pow(randu(rng), 1 / shape);
    return shrink * rgamma(shape + 1, rng);
  }
  const double d = shape - 1.0 / 3;
  while (true) {
    const double z = randn(rng);
    const double v = cube(1 + z / (3 * std::sqrt(d)));
    if (v >= 0 && std::log(randu(rng)) < z * z / 2 + d * (1 - v + std::log(v))) return d * v;
  }
}

template <class>
double rbeta(double a, double b, const random_number_generator& rng) {
  const double first = rgamma(a, rng);
  return first / (first + rgamma(b, rng));
}

template <class>
dvector rdirichlet(const dvector& shapes, const random_number_generator& rng) {
  const dvector draws = admb::transformed(shapes, [&](double shape) { return rgamma(shape, rng); });
  return admb::mapped<double, 1>(admb::Op::max, draws / sum(draws), EPS);
}

template <class>
ivector sample(const dvector& source, int count, int with_replacement, const random_number_generator& rng) {
  if (with_replacement == 0 && count > source.size()) {
    throw admb::Error(fmt::format("sample: cannot draw {} of {} without replacement", count, source.size()));
  }
  ivector picks(1, count);
  for (int* pick = picks.begin(); pick != picks.end();) {
    *pick = source.indexmin() + static_cast<int>(source.size() * randu(rng));
    if (with_replacement != 0 || std::find(picks.begin(), pick, *pick) == pick) ++pick;
  }
  return picks;
}

template <class>
dvector unique(const dvector& values) {
  dvector sorted = sort(values).shift(1);
  return sorted(1, static_cast<int>(std::unique(sorted.begin(), sorted.end()) - sorted.begin()));
}

template <class>
dmatrix findValFromFile(const adstring& file, const adstring& label, int count) {
  std::vector<double> numbers;
  int rows = 0;
  std::istringstream lines(admb::read_file(file.text()));
  for (std::string line; std::getline(lines, line);) {
    std::ranges::replace_if(
        line, [](char c) { return c == '#' || c == ':' || c == '=' || c == '\r'; }, ',');
    const std::size_t at = ("," + line + ",").find("," + label.text() + ",");
    if (at == std::string::npos) continue;
    std::ranges::replace(line, ',', ' ');
    std::istringstream rest(line.substr(at + label.size()));
    for (int i = 0; i < count; ++i) rest >> numbers.emplace_back();
    if (!rest)
      throw admb::Error(fmt::format("{}: fewer than {} numbers follow \"{}\"", file.text(), count, label.text()));
    ++rows;
  }
  dmatrix table(1, rows, 1, count);
  const double* next = numbers.data();
  table.generate([&] { return *next++; });
  return table;
}

template dvar_vector logitProp(const dvar_vector&);
template dvar_vector invLogitProp(const dvar_vector&);
template dvar_vector normalize_p(const dvar_vector&, const prevariable&);
template dvariable mf_upper_bound2(const prevariable&, double, const prevariable&);
template double rgamma(double, const random_number_generator&);
template double rbeta(double, double, const random_number_generator&);
template dvector rdirichlet(const dvector&, const random_number_generator&);
template ivector sample(const dvector&, int, int, const random_number_generator&);
template dvector unique(const dvector&);
template dmatrix findValFromFile(const adstring&, const adstring&, int);
