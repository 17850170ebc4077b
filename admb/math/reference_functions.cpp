#include "admb/math/reference_functions.hpp"

#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>

namespace admb::reference {
namespace {

namespace policies = boost::math::policies;
constexpr policies::policy<policies::domain_error<policies::ignore_error>, policies::pole_error<policies::ignore_error>,
                           policies::overflow_error<policies::ignore_error>,
                           policies::evaluation_error<policies::ignore_error>,
                           policies::rounding_error<policies::ignore_error>, policies::promote_double<false>>
    quiet;

}  // namespace

double bessel(Bessel kind, double order, double x) {
  if (!std::isfinite(x + order)) return NAN;
  if (kind == Bessel::i) return boost::math::cyl_bessel_i(order, x, quiet);
  if (kind == Bessel::k) return boost::math::cyl_bessel_k(order, x, quiet);
  return kind == Bessel::j ? boost::math::cyl_bessel_j(order, x, quiet) : boost::math::cyl_neumann(order, x, quiet);
}

double gamma_quantile(double shape, double p) {
  return std::isfinite(shape + p) ? boost::math::gamma_p_inv(shape, p, quiet) : NAN;
}

double beta_quantile(double a, double b, double p) {
  return std::isfinite(a + b + p) ? boost::math::ibeta_inv(a, b, p, quiet) : NAN;
}

}  // namespace admb::reference
