#include <algorithm>

#include "admb/arrays/walk.hpp"
#include "admb/contrib/statslib.hpp"
#include "admb/kernels/builtin_kernels.hpp"
#include "admb/math/densities.hpp"
#include "admb/math/density_watch.hpp"
#include "admb/math/matrices.hpp"
#include "admb/math/special.hpp"

using admb::summed_kernel;
using admb::Value;
namespace kernels = admb::kernels;

namespace {

/// An argument cut to the range of the counts, where both are vectors and it covers them.
class CutToCounts {
 public:
  CutToCounts(const Value& counts, const Value& argument) : value_(argument) {
    if (counts.rank() != 1 || argument.rank() != 1) return;
    const admb::Storage& range = counts.storage();
    if (range.indexmin() < argument.storage().indexmin() || range.indexmax() > argument.storage().indexmax()) return;
    part_.view(argument.storage(), element_bytes(argument.kind()), range.indexmin(), range.indexmax());
    value_ = {part_, argument.kind(), 1};
  }
  [[nodiscard]] const Value& get() const { return value_; }

 private:
  admb::Storage part_;
  Value value_;
};

template <class... Arguments>
dvariable of_counts(const admb::Kernel& kernel, const char* function, const Value& counts,
                    const Arguments&... arguments) {
  return -summed_kernel(kernel, function, {counts, CutToCounts(counts, arguments).get()...});
}

}  // namespace

template <class>
dvariable dnorm(const Value& x, const Value& mean, const Value& sd) {
  return -summed_kernel(kernels::normal, "dnorm", {x, mean, sd});
}

template <class>
dvariable dnorm(const Value& x, const Value& mean, const Value& sd, bool as_log) {
  return as_log ? dnorm(x, mean, sd) : mfexp(-dnorm(x, mean, sd));
}

template <class>
dvariable dnorm(const dvar_vector& residuals, const Value& sd) {
  return dnorm(residuals, 0.0, sd);
}

template <class>
dvariable dnorm(const dvar_vector& residuals) {
  return 0.5 * residuals.size() * log(norm2(residuals));
}

template <class>
dvariable dnorm(const dmatrix& observed, const dvar_matrix& predicted) {
  return 0.5 * size_count(observed) * log(sum(elem_div(square(observed - predicted), 0.01 + predicted)));
}

template <class>
dvariable dlnorm(const Value& x, const Value& log_mean, const Value& log_sd) {
  return -summed_kernel(kernels::lognormal, "dlnorm", {x, log_mean, log_sd});
}

template <class>
dvariable dgamma(const Value& x, const Value& shape, const Value& rate) {
  return -summed_kernel(kernels::gamma, "dgamma", {x, shape, rate});
}

template <class>
dvariable dinvgamma(const Value& x, const Value& shape, const Value& scale) {
  return -summed_kernel(kernels::inverse_gamma, "dinvgamma", {x, shape, scale});
}

template <class>
dvariable dbeta(const Value& x, const Value& a, const Value& b) {
  return -summed_kernel(kernels::beta, "dbeta", {x, a, b});
}

template <class>
dvariable dstudent_t(const Value& x, const Value& freedom) {
  return -summed_kernel(kernels::student_t, "dstudent_t", {x, freedom});
}

template <class>
dvariable dunif(const admb::Scalar& /*x*/, double low, double high) {
  return std::log(high - low);
}

template <class>
dvariable dpois(const Value& count, const Value& mean) {
  return of_counts(kernels::poisson, "dpois", count, mean);
}

template <class>
dvariable dbinom(const Value& count, const Value& trials, const Value& chance) {
  return of_counts(kernels::binomial, "dbinom", count, trials, chance);
}

template <class>
dvariable dnbinom(const Value& count, const Value& mean, const Value& size) {
  return of_counts(kernels::negative_binomial, "dnbinom", count, mean, size);
}

template <class>
dvariable dnbinom_tau(const Value& count, const Value& mean, const Value& tau) {
  return of_counts(kernels::negative_binomial_tau, "dnbinom_tau", count, mean, tau);
}

template <class>
dvariable dzinbinom(const admb::Numbers& count, const Value& mean, const Value& size, const Value& zero_chance) {
  const CutToCounts means(count, mean), sizes(count, size), chances(count, zero_chance);
  const admb::WatchedCall call(admb::Family::zero_inflated, {count, means.get(), sizes.get(), chances.get()});
  const dvar_vector plain = admb::kernel_vector<admb::Cell>(kernels::negative_binomial, "dzinbinom",
                                                            {call.datum(), means.get(), sizes.get()});
  dvariable total;
  for (int i = plain.indexmin(); i <= plain.indexmax(); ++i) {
    const dvariable extra(zero_chance.at(i).cell());
    total -=
        call.datum().at(i).cell().value == 0 ? log(extra + (1.0 - extra) * exp(plain(i))) : log(1.0 - extra) + plain(i);
  }
  return call.give(total);
}

template <class>
dvariable dmultinom(const dvector& observed, const dvar_vector& shares) {
  const admb::WatchedCall call(admb::Family::multinomial, {observed, shares});
  dvector counts;
  counts.shallow_copy(call.datum().storage());
  // A class with no count adds nothing, even if its share is 0 too, so its logarithm is taken at a harmless place.
  const dvector is_empty = admb::transformed(counts, [](double count) { return count == 0 ? 1.0 : 0.0; });
  return call.give(sum(factln(counts)) - factln(sum(counts)) - counts * log(shares / sum(shares) + is_empty));
}

template dvariable dnorm(const Value&, const Value&, const Value&);
template dvariable dnorm(const Value&, const Value&, const Value&, bool);
template dvariable dnorm(const dvar_vector&, const Value&);
template dvariable dnorm(const dvar_vector&);
template dvariable dnorm(const dmatrix&, const dvar_matrix&);
template dvariable dlnorm(const Value&, const Value&, const Value&);
template dvariable dgamma(const Value&, const Value&, const Value&);
template dvariable dinvgamma(const Value&, const Value&, const Value&);
template dvariable dbeta(const Value&, const Value&, const Value&);
template dvariable dstudent_t(const Value&, const Value&);
template dvariable dunif(const admb::Scalar&, double, double);
template dvariable dpois(const Value&, const Value&);
template dvariable dbinom(const Value&, const Value&, const Value&);
template dvariable dnbinom(const Value&, const Value&, const Value&);
template dvariable dnbinom_tau(const Value&, const Value&, const Value&);
template dvariable dzinbinom(const admb::Numbers&, const Value&, const Value&, const Value&);
template dvariable dmultinom(const dvector&, const dvar_vector&);
