#pragma once

#include "admb/base/adstring.hpp"
#include "admb/math/matrices.hpp"

/// qfclib: negative log-likelihoods, samplers and small tools.

/// What qfclib adds to an argument to keep its logarithm finite.
constexpr double EPS = 1e-20;
constexpr double QFC_M_E = 2.71828182845904523536;

/// Negative log-likelihoods, summed over the observations: a number for data, and otherwise a variable.
#define ADMB_NLL(name, numbers, values, ...)                                    \
  namespace admb::qfclib {                                                      \
  dvariable name values;                                                        \
  }                                                                             \
  inline double name numbers { return value(admb::qfclib::name(__VA_ARGS__)); } \
  template <class = void>                                                       \
  dvariable name values {                                                       \
    return admb::qfclib::name(__VA_ARGS__);                                     \
  }
#define ADMB_NLL_2(name) \
  ADMB_NLL(name, (const admb::Numbers& x, const admb::Numbers& a), (const admb::Value& x, const admb::Value& a), x, a)
#define ADMB_NLL_3(name)                                                                   \
  ADMB_NLL(name, (const admb::Numbers& x, const admb::Numbers& a, const admb::Numbers& b), \
           (const admb::Value& x, const admb::Value& a, const admb::Value& b), x, a, b)
ADMB_NLL_3(nllNormal)             // (x, mean, standard deviation)
ADMB_NLL_3(nllNormal2)            // (x, mean, precision)
ADMB_NLL_3(nllLognormal)          // (x, and the mean and standard deviation of log x)
ADMB_NLL_3(nllLognormal2)         // (x, and the mean and precision of log x)
ADMB_NLL_3(nllGamma)              // (x, shape, rate)
ADMB_NLL_3(nllInverseGamma)       // (x, shape, scale)
ADMB_NLL_3(nllBeta)               // (x, a, b)
ADMB_NLL_3(nllBinomial)           // (count, trials, chance)
ADMB_NLL_3(nllNegativeBinomial)   // (count, mean, size)
ADMB_NLL_3(nllNegativeBinomial2)  // (count, mean, variance / mean)
ADMB_NLL_2(nllPoisson)            // (count, mean)
ADMB_NLL_2(nllMultiNomial)        // (counts, shares)
ADMB_NLL_2(nllDirichlet)          // (shares, shapes)
#undef ADMB_NLL_3
#undef ADMB_NLL_2
#undef ADMB_NLL

/// Shares that sum to 1 from one fewer log ratios to the last, and back.
template <class = void>
dvar_vector logitProp(const dvar_vector& log_ratios);
template <class = void>
dvar_vector invLogitProp(const dvar_vector& shares);
/// Divides the shares, in place, by their sum, and adds 1000 log(sum)^2 to `penalty`.
template <class = void>
dvar_vector normalize_p(const dvar_vector& shares, const prevariable& penalty);
/// x up to `limit`; beyond it, a flatter curve, with 0.01 (x - limit)^2 added to `penalty`.
template <class = void>
dvariable mf_upper_bound2(const prevariable& x, double limit, const prevariable& penalty);

template <class = void>
double runif(double low, double high, const random_number_generator& rng) {
  return low + randu(rng) * (high - low);
}
template <class = void>
double rnorm(double mean, double sd, const random_number_generator& rng) {
  return mean + randn(rng) * sd;
}
template <class = void>
double rlnorm(double mean, double sd, const random_number_generator& rng) {
  return mfexp(rnorm(mean, sd, rng));
}
template <class = void>
double rgamma(double shape, const random_number_generator& rng);
template <class = void>
double rgamma(double shape, double rate, const random_number_generator& rng) {
  return rgamma(shape, rng) / rate;
}
namespace qfclib {
inline double rgamma(double shape, const random_number_generator& rng) { return ::rgamma(shape, rng); }
}  // namespace qfclib
template <class = void>
double rbeta(double a, double b, const random_number_generator& rng);
template <class = void>
dvector rdirichlet(const dvector& shapes, const random_number_generator& rng);
/// Indices into `source`.
template <class = void>
ivector sample(const dvector& source, int count, int with_replacement, const random_number_generator& rng);

/// The different values, in rising order.
template <class = void>
dvector unique(const dvector& values);
template <class = void>
bool doubleEqual(double a, double b, int decimals) {
  return std::fabs(a - b) < std::pow(10.0, -decimals);
}

template <class T>
admb::ArrayOf<T, 1> matrix2vector(const admb::Array<T, 2>& m, int by_row = 1) {
  return by_row == 1 ? VEC(m) : VEC(trans(m));
}
template <class T>
admb::ArrayOf<T, 2> vector2matrix(const admb::Array<T, 1>& v, int rows, int columns, int by_row = 1) {
  return by_row == 1 ? MAT(v, rows, columns) : trans(MAT(v, columns, rows));
}

/// For each line of a file that has `label` among its fields, the `count` numbers after it. Fields end at , # : or =.
template <class = void>
dmatrix findValFromFile(const adstring& file, const adstring& label, int count);
template <class = void>
int numRows4VarFromFile(const adstring& file, const adstring& label) {
  return findValFromFile(file, label, 0).rowsize();
}
